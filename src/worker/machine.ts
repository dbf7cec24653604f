import { ALLOCATOR_VERSION, Allocator } from '../allocator/allocator.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { conclude, evolveFact, nextHead, voidedIds } from '../cluster/evolve.ts';
import type { Head } from '../cluster/open-command.ts';
import { type Entry, type Fact, FORMAT, type Sealed } from '../contract/entries.ts';
import { DEFAULT_POLICY } from '../contract/policy.ts';
import { seal } from '../ledger/chain.ts';

/** A decision bears the time of the entry before it. If that is older than this, a tick comes first. */
const FRESH_MS = 1000;

/** One cluster's writer: it folds each fact, and seals it as the next entry. */
export class Machine {
  readonly cluster: Cluster;
  readonly #write: (sealed: Sealed) => void;
  #allocator: Allocator | undefined;

  constructor(cluster: Cluster, write: (sealed: Sealed) => void) {
    this.cluster = cluster;
    this.#write = write;
  }

  /** Made on first use, so that replaying a ledger pays for no index. */
  get allocator(): Allocator {
    this.#allocator ??= new Allocator(this.cluster);
    return this.#allocator;
  }

  open(now: number) {
    if (this.cluster.head.position === 0) this.record({ kind: 'opened', policy: DEFAULT_POLICY }, now);
  }

  record(fact: Fact, now: number) {
    const { cluster } = this;
    const { hash: prev, time } = cluster.head;
    const head = nextHead(cluster, now > cluster.now ? new Date(now).toISOString() : time);
    evolveFact(cluster, fact, head);
    this.#seal(fact, head, prev);
  }

  /** Makes one bounded decision, if there is anything to decide. */
  decide(now: number): boolean {
    const { cluster, allocator } = this;
    const isDue = allocator.nextWake() <= now && now > cluster.now;
    if (isDue || (now - cluster.now > FRESH_MS && allocator.hasWork())) this.record({ kind: 'tick' }, now);
    if (!allocator.hasWork()) return false;
    const head = nextHead(cluster, cluster.head.time);
    const steps = allocator.decide(head);
    if (steps.length === 0) return false;
    this.#seal({ kind: 'decision', allocator: ALLOCATOR_VERSION, steps }, head, cluster.head.hash);
    return true;
  }

  #seal(fact: Fact, head: Head, prev: string) {
    const { cluster, position, time } = head;
    const entry: Entry = { v: FORMAT, cluster, position, time, prev, ...fact };
    if (this.cluster.voided.length > 0) entry.voided = voidedIds(this.cluster);
    const sealed = seal(entry);
    conclude(this.cluster, head, sealed.hash);
    this.#write(sealed);
  }
}
