// A partition's commands by sequence, closed ones too: the latest from memory, and the rest from the ledger.
import { isCommand, type Sealed } from '../../contract/entries.ts';
import { type CommandMessage, commandMessage } from '../../contract/outgoing.ts';
import { unseal } from '../../ledger/chain.ts';
import type { Ledger } from '../../ledger/ledger.ts';

const RECENT_BYTES = 4 << 20;
const BOOKMARKS = 64;

/** The commands of one decision. Their sequences have no gaps. */
interface Run {
  cluster: string;
  first: number;
  last: number;
  messages: () => CommandMessage[];
}

function runOf({ entry, hash }: Sealed): Run | undefined {
  const issued = entry.kind === 'decision' ? entry.steps.filter(isCommand) : [];
  const first = issued[0]?.sequence;
  if (first === undefined) return undefined;
  const messages = () => issued.map((command) => commandMessage(command, entry, hash));
  return { cluster: entry.cluster, first, last: first + issued.length - 1, messages };
}

export class CommandLog {
  readonly #ledger: Ledger;
  readonly #partition: number;
  /** Two generations, so that forgetting costs nothing. */
  #old: Run[] = [];
  #young: Run[] = [];
  #youngBytes = 0;
  /** Where readers left off, which is where they will ask for their next page. */
  #bookmarks: { cluster: string; first: number; offset: number }[] = [];

  constructor(ledger: Ledger, partition: number) {
    this.#ledger = ledger;
    this.#partition = partition;
  }

  note(sealed: Sealed) {
    const run = runOf(sealed);
    if (!run) return;
    if (this.#youngBytes > RECENT_BYTES) [this.#old, this.#young, this.#youngBytes] = [this.#young, [], 0];
    this.#young.push(run);
    this.#youngBytes += sealed.line.length;
  }

  forget() {
    [this.#old, this.#young, this.#youngBytes] = [[], [], 0];
  }

  /** A decision's commands at a time, from the decision that holds the one after `sequence`. */
  async *after(cluster: string, sequence: number): AsyncGenerator<CommandMessage[]> {
    const recent = [...this.#old, ...this.#young].filter((run) => run.cluster === cluster && run.last > sequence);
    if (recent[0] && recent[0].first <= sequence + 1) {
      for (const run of recent) yield run.messages();
      return;
    }
    let reached: { run: Run; offset: number } | undefined;
    try {
      for await (reached of this.#stored(cluster, await this.#offsetBefore(cluster, sequence + 1))) {
        if (reached.run.last > sequence) yield reached.run.messages();
      }
    } finally {
      const bookmark = reached ? [{ cluster, first: reached.run.first, offset: reached.offset }] : [];
      this.#bookmarks = [...bookmark, ...this.#bookmarks].slice(0, BOOKMARKS);
    }
  }

  async *#stored(cluster: string, from: number): AsyncGenerator<{ run: Run; offset: number }> {
    for await (const { lines, start } of this.#ledger.read(this.#partition, from)) {
      for (const line of lines) {
        const run = line.includes('"kind":"decision"') ? runOf(unseal(line)) : undefined;
        if (run?.cluster === cluster) yield { run, offset: start };
      }
    }
  }

  async #firstFrom(cluster: string, offset: number): Promise<number | undefined> {
    for await (const { run } of this.#stored(cluster, offset)) return run.first;
  }

  /** Searches among the offsets of the snapshots. One that is of another ledger cannot be read, and counts as late. */
  async #offsetBefore(cluster: string, sequence: number): Promise<number> {
    const marked = this.#bookmarks.filter((one) => one.cluster === cluster && one.first <= sequence);
    let best = Math.max(0, ...marked.map(({ offset }) => offset));
    const offsets = (await this.#ledger.shelf(this.#partition).offsets()).filter((offset) => offset > best);
    // The next page is seldom past the next snapshot, so that one is tried first.
    for (let [early, late, probe] = [0, offsets.length, 0]; early < late; probe = (early + late) >> 1) {
      const offset = offsets[probe] ?? 0;
      const first = await this.#firstFrom(cluster, offset).catch(() => undefined);
      if (first !== undefined && first <= sequence) [best, early] = [offset, probe + 1];
      else late = probe;
    }
    return best;
  }
}
