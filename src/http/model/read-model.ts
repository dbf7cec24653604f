// What the API reads: every cluster, folded from the durable ledger. It shares nothing with a worker in the process.
import type { Logger } from 'pino';
import { Cluster } from '../../cluster/cluster.ts';
import { compareText } from '../../cluster/node.ts';
import type { Head } from '../../cluster/open-command.ts';
import type { CommandQuery } from '../../contract/api/commands.ts';
import { InputError, NotFound } from '../../contract/errors.ts';
import { unknownName } from '../../contract/fields.ts';
import type { Moment } from '../../contract/moment.ts';
import type { CommandMessage } from '../../contract/outgoing.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { CommandPage } from './command-page.ts';
import { Follower } from './follower.ts';
import { Past } from './past.ts';
import { Sandbox, type Trial } from './sandbox.ts';

/** A sandbox doubles what its cluster takes here, so one that is not used is let go. */
const SANDBOX_KEPT_MS = 3_600_000;

const isPresent = (moment: Moment, { head, now }: Cluster) =>
  'position' in moment ? moment.position === head.position : moment.time >= now;

export class ReadModel {
  readonly #ledger: Ledger;
  readonly #followers: Follower[];
  readonly #past: Past;
  readonly #sandboxes = new Map<Cluster, { sandbox: Sandbox; expiry: NodeJS.Timeout }>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.#followers = Array.from({ length: ledger.partitions }, (_, partition) => new Follower(ledger, partition));
    this.#past = new Past(ledger);
  }

  /** Resolves once the signal has aborted. */
  async follow(log: Logger, signal: AbortSignal): Promise<void> {
    await Promise.all(this.#followers.map((follower) => follower.follow(log, signal)));
  }

  get isLoaded(): boolean {
    return this.#followers.every((follower) => follower.isLoaded);
  }

  async heads(): Promise<Head[]> {
    await Promise.all(this.#followers.map((follower) => follower.catchUp()));
    const heads = this.#followers.flatMap(({ clusters }) => [...clusters.values()].map(({ head }) => head));
    return heads.sort((a, b) => compareText(a.cluster, b.cluster));
  }

  /** `answer` must neither change the cluster nor keep it. */
  async read<T>(name: string, moment: Moment | undefined, answer: (cluster: Cluster) => T): Promise<T> {
    const follower = this.#followerOf(name);
    await follower.catchUp();
    const cluster = follower.clusters.get(name);
    if (!cluster) {
      const known = (await this.heads()).map((head) => head.cluster);
      // A server that has only just been started is empty, which is no one's mistake.
      if (known.length === 0 && name === 'default' && !moment) return answer(new Cluster(name));
      throw new NotFound(unknownName('cluster', name, known));
    }
    return !moment || isPresent(moment, cluster) ? answer(cluster) : this.#past.read(cluster.head, moment, answer);
  }

  /** `trial` gets a copy with an allocator, which it may change but not keep. */
  trial<T>(name: string, moment: Moment | undefined, trial: Trial<T>): Promise<T> {
    return this.read(name, moment, (cluster) => {
      if (!moment) return this.#sandboxFor(cluster).run(trial);
      const once = new Sandbox(cluster);
      once.mirror.detach();
      return once.run(trial);
    });
  }

  async has(name: string): Promise<boolean> {
    const follower = this.#followerOf(name);
    await follower.catchUp();
    return follower.clusters.has(name);
  }

  /** A cluster that does not exist yet has none, so that its executor can start first. */
  async commands(name: string, query: CommandQuery, signal?: AbortSignal): Promise<CommandMessage[]> {
    if (query.id && !query.state) throw new InputError('query: id needs state=open');
    const deadline = Date.now() + query.wait;
    const follower = this.#followerOf(name);
    await follower.catchUp();
    const page = new CommandPage(query);
    for (;;) {
      const cluster = follower.clusters.get(name);
      const seen = cluster?.sequence;
      if (cluster) await page.fill(cluster, follower.commands);
      if (page.messages.length > 0 || Date.now() >= deadline || signal?.aborted) return page.messages;
      if (follower.clusters.get(name)?.sequence === seen) await follower.moved.wait(signal, deadline - Date.now());
    }
  }

  #sandboxFor(cluster: Cluster): Sandbox {
    const kept = this.#sandboxes.get(cluster);
    clearTimeout(kept?.expiry);
    if (!kept?.sandbox.mirror.isUsable) kept?.sandbox.mirror.detach();
    const sandbox = kept?.sandbox.mirror.isUsable ? kept.sandbox : new Sandbox(cluster);
    const expiry = setTimeout(() => {
      sandbox.mirror.detach();
      this.#sandboxes.delete(cluster);
    }, SANDBOX_KEPT_MS).unref();
    this.#sandboxes.set(cluster, { sandbox, expiry });
    return sandbox;
  }

  #followerOf(name: string): Follower {
    const follower = this.#followers[this.#ledger.partitionOf(name)];
    if (!follower) throw new RangeError('the ledger named a partition that it does not have');
    return follower;
  }
}
