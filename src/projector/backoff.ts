import { pause } from '../ledger/bell.ts';

/** The pauses between tries at work that should go on for ever. They double while the tries keep failing early. */
export class Backoff {
  readonly #firstMs: number;
  readonly #longestMs: number;
  #nextMs: number;
  #triedAt = Date.now();

  constructor({ first, longest }: { first: number; longest: number }) {
    [this.#firstMs, this.#longestMs, this.#nextMs] = [first, longest, first];
  }

  reset() {
    this.#nextMs = this.#firstMs;
  }

  async wait(stop: AbortSignal) {
    if (Date.now() - this.#triedAt > 2 * this.#longestMs) this.reset();
    await pause(stop, this.#nextMs);
    this.#nextMs = Math.min(2 * this.#nextMs, this.#longestMs);
    this.#triedAt = Date.now();
  }
}
