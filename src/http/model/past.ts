// A cluster as it was. The last one asked for is kept, since a timeline is mostly scrubbed forward in small steps.
import { Cluster } from '../../cluster/cluster.ts';
import { evolve } from '../../cluster/evolve.ts';
import type { Head } from '../../cluster/open-command.ts';
import { restore } from '../../cluster/snapshot.ts';
import { isBy, type Moment, requireWithin } from '../../contract/moment.ts';
import { unseal } from '../../ledger/chain.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { entriesOf, snapshotOf } from '../../ledger/seek.ts';
import { headers } from '../../ledger/snapshots.ts';

const KEPT_MS = 300_000;

interface Stand {
  cluster: Cluster;
  /** Comes before the cluster's next entry. */
  offset: number;
}

export class Past {
  readonly #ledger: Ledger;
  #kept: Stand | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  readonly #expiry = setTimeout(() => {
    this.#kept = undefined;
  }, KEPT_MS).unref();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** One at a time, which also bounds the memory. `last` is the cluster's present head. */
  read<T>(last: Head, moment: Moment, answer: (cluster: Cluster) => T): Promise<T> {
    const answered = this.#turn.then(async () => {
      if ('position' in moment && moment.position > last.position) await this.#refuse(last, moment);
      const stand = await this.#nearest(last.cluster, moment);
      this.#kept = undefined;
      await this.#advance(stand, moment);
      if (stand.cluster.head.position === 0) await this.#refuse(last, moment);
      this.#kept = stand;
      this.#expiry.refresh();
      return answer(stand.cluster);
    });
    this.#turn = answered.catch(() => {});
    return answered;
  }

  async #nearest(name: string, moment: Moment): Promise<Stand> {
    const kept = this.#kept;
    if (kept?.cluster.name === name && isBy(kept.cluster.head, moment)) {
      const later = headers(this.#ledger, this.#ledger.partitionOf(name), ({ clusters }) =>
        clusters.every((head) => head.cluster !== name || isBy(head, moment)),
      );
      const { value: header } = await later.next();
      if (!header || header.offset <= kept.offset) return kept;
    }
    const saved = await snapshotOf(this.#ledger, name, (head) => isBy(head, moment));
    const cluster = saved && restore(saved.lines);
    return cluster ? { cluster, offset: saved.offset } : { cluster: new Cluster(name), offset: 0 };
  }

  async #advance(stand: Stand, moment: Moment) {
    const { cluster } = stand;
    for await (const { start, lines } of this.#ledger.read(this.#ledger.partitionOf(cluster.name), stand.offset)) {
      stand.offset = start;
      for (const line of lines) {
        const sealed = unseal(line);
        if (sealed.entry.cluster !== cluster.name || sealed.entry.position <= cluster.head.position) continue;
        if (!isBy(sealed.entry, moment)) return;
        evolve(cluster, sealed);
      }
    }
  }

  async #refuse(last: Head, moment: Moment) {
    for await (const [first] of entriesOf(this.#ledger, last.cluster)) {
      return requireWithin(moment, last.cluster, first?.entry.time ?? last.time, last);
    }
  }
}
