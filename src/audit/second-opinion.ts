// Puts an older allocator's decisions to today's. Most come out the same, so an upgrade leaves most of a ledger proven,
// and a forger who hides behind an old version number stands out.
import type { Cluster } from '../cluster/cluster.ts';
import { conclude, evolve } from '../cluster/evolve.ts';
import { restore, snapshot } from '../cluster/snapshot.ts';
import type { Sealed } from '../contract/entries.ts';
import { seal } from '../ledger/chain.ts';
import { Machine } from '../worker/machine.ts';

/** Each disagreement costs a new copy of the state. These keep the copying in proportion to the ledger's length. */
const COPYING = { bytesAtFirst: 8 << 20, bytesForEachRead: 2 };

export class SecondOpinion {
  readonly #recorded: Cluster;
  /** On a copy, since a decision that differs cannot be taken back. */
  #machine: Machine | undefined;
  #made: Sealed | undefined;
  #creditBytes = COPYING.bytesAtFirst;

  constructor(recorded: Cluster) {
    this.#recorded = recorded;
  }

  /** Takes each entry that is no decision. */
  follow(sealed: Sealed): void {
    this.#creditBytes += COPYING.bytesForEachRead * sealed.line.length;
    if (this.#machine) evolve(this.#machine.cluster, sealed);
  }

  /** Takes a decision before the recorded state does. False also if it could not afford to ask. */
  agrees(hash: string, allocator: number): boolean {
    const machine = this.#machine ?? this.#copy();
    this.#machine = undefined;
    if (!machine?.decide(machine.cluster.now)) return false;
    const made = this.#made?.entry;
    if (made?.kind !== 'decision' || seal({ ...made, allocator }).hash !== hash) return false;
    // The next entry follows the recorded hash, which covers the version.
    conclude(machine.cluster, machine.cluster.head, hash);
    this.#machine = machine;
    return true;
  }

  #copy(): Machine | undefined {
    if (this.#creditBytes < 0) return undefined;
    const lines = [...snapshot(this.#recorded)];
    this.#creditBytes -= lines.reduce((sum, line) => sum + line.length, 0);
    const copy = restore(lines);
    return (
      copy &&
      new Machine(copy, (sealed) => {
        this.#made = sealed;
      })
    );
  }
}
