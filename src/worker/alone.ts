// The ports of a worker that shares its process with the API and has no Kafka.
import { Bell, pause } from '../ledger/bell.ts';
import type { Input, Receipt } from './intake.ts';
import { type Answer, type Arrival, type Delivery, type Inbox, type Roster, Unavailable } from './ports.ts';
import { Tickets } from './tickets.ts';

const CONFIRM_EVERY_MS = 400;

export const soleWriter: Roster = {
  async attend(confirm, signal) {
    while (!signal.aborted) {
      confirm([0]);
      await pause(signal, CONFIRM_EVERY_MS);
    }
  },
};

/** It holds only inputs whose senders are still waiting, so it has nothing to lose. */
export class MemoryInbox implements Inbox {
  readonly strays = 'default';
  readonly #tickets = new Tickets();
  readonly #arrived = new Bell();
  #queue: Arrival[] = [];
  #closed = false;

  async submit(inputs: Input[]): Promise<Receipt[]> {
    if (this.#closed) throw new Unavailable('the worker has stopped');
    const { tickets, receipts } = this.#tickets.issue(inputs.length);
    for (const [i, input] of inputs.entries()) this.#queue.push({ offset: 0, input, ticket: tickets[i] });
    this.#arrived.ring();
    return receipts;
  }

  /** No input outlives a term, so there is never a backlog, and offsets have nothing to tell apart. */
  async end(): Promise<number> {
    return 0;
  }

  async *read(_from: number, signal: AbortSignal): AsyncGenerator<Delivery> {
    while (!signal.aborted) {
      const arrivals = this.#queue;
      this.#queue = [];
      if (arrivals.length > 0) yield { arrivals, next: 0, end: 0 };
      else await this.#arrived.wait(signal);
    }
  }

  settle(_next: number, answers: Answer[]): void {
    this.#tickets.answer(answers);
  }

  abandon(reason: string): void {
    this.#queue = [];
    this.#tickets.fail(reason);
  }

  close(): void {
    this.#closed = true;
    this.abandon('the worker has stopped');
  }
}
