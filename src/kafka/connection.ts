import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { Link } from './link.ts';
import { refusal } from './refusals.ts';
import type { KafkaSettings } from './settings.ts';

/** Long enough for a new leader to be elected. */
const PATIENCE_MS = 15_000;
const IDLE_LINKS = 8;

/** A process's links to Kafka. */
export class Connection {
  readonly settings: KafkaSettings;
  readonly log: Logger;
  readonly #links = new Set<Link>();
  readonly #idle: Link[] = [];
  #closed = false;

  constructor(settings: KafkaSettings, log: Logger) {
    this.settings = settings;
    this.log = log;
  }

  name(suffix: string): string {
    return `${this.settings.prefix}.${suffix}`;
  }

  /** A link of the caller's own, until it discards it. */
  link(): Link {
    if (this.#closed) throw new Error('the connection to Kafka is closed');
    const link = new Link(this.settings, this.log);
    this.#links.add(link);
    return link;
  }

  discard(link: Link): void {
    link.close();
    this.#links.delete(link);
  }

  /** Runs a request that is safe to repeat, on a link that no one else uses meanwhile, through brief outages. */
  async request<T>(operation: (link: Link) => Promise<T>, signal?: AbortSignal): Promise<T> {
    // One signal often stops a reader on each of many partitions.
    if (signal) setMaxListeners(0, signal);
    let failingSince: number | undefined;
    for (let waitMs = 10; ; waitMs = Math.min(2 * waitMs, 1000)) {
      signal?.throwIfAborted();
      const link = this.#idle.pop() ?? this.link();
      const discard = () => this.discard(link);
      signal?.addEventListener('abort', discard);
      try {
        const result = await operation(link);
        if (signal?.aborted || this.#idle.length >= IDLE_LINKS) discard();
        else this.#idle.push(link);
        return result;
      } catch (error) {
        discard();
        failingSince ??= Date.now();
        const refused = refusal(error);
        if (refused || this.#closed || Date.now() - failingSince > PATIENCE_MS) throw refused ?? error;
        this.log.debug({ err: error }, 'a request to Kafka failed; trying again');
      } finally {
        signal?.removeEventListener('abort', discard);
      }
      await sleep(waitMs, undefined, { signal });
    }
  }

  close(): void {
    this.#closed = true;
    this.#idle.length = 0;
    for (const link of this.#links) this.discard(link);
  }
}
