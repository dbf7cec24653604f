// Folds one partition of the ledger as it grows, whoever writes it.
import type { Logger } from 'pino';
import { Cluster } from '../../cluster/cluster.ts';
import { evolve } from '../../cluster/evolve.ts';
import { Bell, pause } from '../../ledger/bell.ts';
import { unseal } from '../../ledger/chain.ts';
import type { Batch, Ledger } from '../../ledger/ledger.ts';
import { Unavailable } from '../../worker/ports.ts';
import { recover } from '../../worker/recovery.ts';
import { CommandLog } from './command-log.ts';

const CATCH_UP_MS = 15_000;
const RETRY_MS = 1000;

export class Follower {
  /** Rings after each batch. */
  readonly moved = new Bell();
  readonly commands: CommandLog;
  clusters = new Map<string, Cluster>();
  readonly #ledger: Ledger;
  readonly #partition: number;
  /** Nothing while the state is being loaded. */
  #offset: number | undefined;

  constructor(ledger: Ledger, partition: number) {
    this.#ledger = ledger;
    this.#partition = partition;
    this.commands = new CommandLog(ledger, partition);
  }

  get isLoaded(): boolean {
    return this.#offset !== undefined;
  }

  /** Never rejects. After any error it loads the state again, since an entry may be half applied. */
  async follow(log: Logger, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        const { worker, progress } = await recover(this.#ledger, this.#partition, log, signal);
        this.clusters = new Map([...worker.machines].map(([name, { cluster }]) => [name, cluster]));
        this.commands.forget();
        this.#advance(progress.offset);
        for await (const batch of this.#ledger.read(this.#partition, progress.offset, signal)) this.#fold(batch);
      } catch (err) {
        this.#offset = undefined;
        if (!signal.aborted) log.warn({ err, partition: this.#partition }, 'cannot follow the ledger; trying again');
        await pause(signal, RETRY_MS);
      }
    }
  }

  /** Resolves once all that is durable now has been folded, so that a caller reads its own writes. */
  async catchUp(): Promise<void> {
    const deadline = Date.now() + CATCH_UP_MS;
    const end = await this.#ledger.end(this.#partition).catch((cause) => {
      throw new Unavailable('the ledger cannot be reached', { cause });
    });
    while (this.#offset === undefined || this.#offset < end) {
      if (Date.now() >= deadline) throw new Unavailable('the API is still reading the ledger');
      await this.moved.wait(undefined, deadline - Date.now());
    }
  }

  #fold({ lines, next }: Batch) {
    for (const line of lines) {
      const sealed = unseal(line);
      const name = sealed.entry.cluster;
      const cluster = this.clusters.get(name) ?? new Cluster(name);
      this.clusters.set(name, cluster);
      evolve(cluster, sealed);
      this.commands.note(sealed);
    }
    this.#advance(next);
  }

  #advance(offset: number) {
    this.#offset = offset;
    this.moved.ring();
  }
}
