// Keeps one caller from taking the whole server, and all callers from taking all of its memory.
import { LIMITS } from '../contract/limits.ts';
import { Refusal } from './refusal.ts';

const BYTES_IN_FLIGHT = 8 * LIMITS.requestBytes;

export class Throttle {
  readonly #perSecond: number;
  /** By actor. There are only as many as there are tokens. */
  readonly #buckets = new Map<string | undefined, { left: number; at: number }>();
  #bytes = 0;

  constructor(requestsPerSecond: number) {
    this.#perSecond = requestsPerSecond;
  }

  /** Lets a request in, or throws. Call the result once the request is over. */
  admit(actor: string | undefined, bytes: number, now = performance.now()): () => void {
    const bucket = this.#buckets.get(actor) ?? { left: this.#perSecond, at: now };
    const left = Math.min(this.#perSecond, bucket.left + ((now - bucket.at) / 1000) * this.#perSecond);
    if (left < 1) throw new Refusal(429, `over the limit of ${this.#perSecond} requests a second`);
    if (this.#bytes + bytes > BYTES_IN_FLIGHT) throw new Refusal(429, 'too many large requests are under way');
    this.#buckets.set(actor, { left: left - 1, at: now });
    this.#bytes += bytes;
    return () => {
      this.#bytes -= bytes;
    };
  }
}
