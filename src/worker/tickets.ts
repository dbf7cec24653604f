import { randomBytes } from 'node:crypto';
import type { Receipt } from './intake.ts';
import { type Answer, Unavailable } from './ports.ts';

const MOST_WAITING = 500_000;

interface Submission {
  receipts: Receipt[];
  missing: number;
  resolve(receipts: Receipt[]): void;
  reject(error: Error): void;
}

/** Pairs receipts with the senders in this process who wait for them. */
export class Tickets {
  readonly #process = randomBytes(9).toString('base64url');
  readonly #waiting = new Map<string, { submission: Submission; index: number }>();
  #issued = 0;

  get waiting(): number {
    return this.#waiting.size;
  }

  issue(count: number): { tickets: string[]; receipts: Promise<Receipt[]> } {
    if (this.waiting >= MOST_WAITING) throw new Unavailable(`${this.waiting} events are already waiting`);
    const tickets = Array.from({ length: count }, () => `${this.#process}${(this.#issued++).toString(36)}`);
    const receipts = new Promise<Receipt[]>((resolve, reject) => {
      const submission = { receipts: new Array(count), missing: count, resolve, reject };
      for (const [index, ticket] of tickets.entries()) this.#waiting.set(ticket, { submission, index });
      if (count === 0) resolve([]);
    });
    return { tickets, receipts };
  }

  /** Other processes' tickets, and second answers, are ignored. */
  answer(answers: Answer[]): void {
    for (const [ticket, receipt] of answers) {
      const found = this.#waiting.get(ticket);
      if (!found) continue;
      const { submission, index } = found;
      this.#waiting.delete(ticket);
      submission.receipts[index] = receipt;
      if (--submission.missing === 0) submission.resolve(submission.receipts);
    }
  }

  /** Gives up on the submissions that hold these tickets, or on all. */
  fail(reason: string, tickets: Iterable<string> = this.#waiting.keys()): void {
    const error = new Unavailable(reason);
    for (const ticket of tickets) {
      this.#waiting.get(ticket)?.submission.reject(error);
      this.#waiting.delete(ticket);
    }
  }
}
