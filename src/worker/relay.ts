// Publishes the commands and notices of committed entries, and of no others. It is outside the ledger's transactions,
// so a consumer that reads uncommitted records never sees a command that did not happen; one may come twice.
import type { Sealed } from '../contract/entries.ts';
import { type CommandMessage, commandMessage, outgoing } from '../contract/outgoing.ts';
import { pause } from '../ledger/bell.ts';
import { unseal } from '../ledger/chain.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Outbox } from './ports.ts';
import { Stage } from './stage.ts';
import type { Worker } from './worker.ts';

/** What was sent since the place was last kept is sent again after a crash. */
const KEEP_EVERY_MS = 250;
const WAITING_BYTES = 1 << 20;

const openCommands = ({ machines }: Worker): CommandMessage[] =>
  [...machines.values()].flatMap(({ cluster }) =>
    [...cluster.commands.values()].map(({ issued, entry }) => commandMessage(issued, entry, entry.hash)),
  );

export class Relay {
  readonly #outbox: Outbox;
  readonly #sending: Stage<{ entries: Sealed[]; next: number }>;
  readonly #keeping: Stage<number>;
  readonly #finishing = new AbortController();

  constructor(outbox: Outbox, fail: (error: unknown) => void) {
    this.#outbox = outbox;
    this.#keeping = new Stage(async (places) => {
      await outbox.keep(places.reduce((a, b) => Math.max(a, b)));
      await pause(this.#finishing.signal, KEEP_EVERY_MS);
    }, fail);
    this.#sending = new Stage(async (commits) => {
      await outbox.send(commits.flatMap(({ entries }) => entries.flatMap(outgoing)));
      for (const { next } of commits) this.#keeping.push(next);
    }, fail);
  }

  /** Sends what earlier writers left unsent. If the place is lost, only the commands that are still open matter. */
  async catchUp(ledger: Ledger, partition: number, end: number, worker: Worker): Promise<void> {
    const place = await this.#outbox.place();
    if (place === undefined || place > end) await this.#outbox.send(openCommands(worker));
    else {
      for await (const { lines } of ledger.read(partition, place)) {
        await this.#outbox.send(lines.map(unseal).flatMap(outgoing));
      }
    }
    await this.#outbox.keep(end);
  }

  /** Resolves once there is room for more. */
  offer(entries: Sealed[], next: number, bytes: number): Promise<void> {
    this.#sending.push({ entries, next }, bytes);
    return this.#sending.below(WAITING_BYTES);
  }

  /** Resolves once all that was offered is sent, or sending has failed. */
  sent(): Promise<void> {
    return this.#sending.drained();
  }

  async finish(): Promise<void> {
    await this.sent();
    this.#finishing.abort();
    await this.#keeping.drained();
  }
}
