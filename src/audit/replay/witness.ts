// Tells when the recorded worker was away, or busy with a backlog. The replay must not decide then either, or every
// restart would show as a difference. The ledger does not say it, but a decision or a timer that was passed over does.
import { ALLOCATOR_VERSION } from '../../allocator/allocator.ts';
import { type Cluster, missing } from '../../cluster/cluster.ts';
import { evolve } from '../../cluster/evolve.ts';
import { restore, snapshot } from '../../cluster/snapshot.ts';
import type { Sealed } from '../../contract/entries.ts';
import { Machine } from '../../worker/machine.ts';

export const copyOf = (cluster: Cluster) => restore(snapshot(cluster)) ?? missing('snapshot of', cluster.name);

export class Witness {
  readonly #recorded: Cluster;
  /** On a copy, since finding that a decision is owed makes that decision. */
  #machine: Machine | undefined;
  #isOwed = false;
  #knowsAllocator = true;

  constructor(recorded: Cluster) {
    this.#recorded = recorded;
  }

  take(sealed: Sealed): void {
    const { entry } = sealed;
    if (this.#machine) evolve(this.#machine.cluster, sealed);
    if (entry.kind === 'decision') this.#knowsAllocator = entry.allocator === ALLOCATOR_VERSION;
    if (entry.kind === 'decision' || entry.kind === 'tick') this.#isOwed = false;
  }

  /** The time from which a worker that was present would have written something more. */
  get awayFrom(): number {
    if (!this.#knowsAllocator) return Number.POSITIVE_INFINITY;
    if (this.#isOwed) return Number.NEGATIVE_INFINITY;
    this.#machine ??= new Machine(copyOf(this.#recorded), () => {});
    if (!this.#machine.decide(this.#recorded.now)) return this.#machine.allocator.nextWake();
    this.#machine = undefined;
    this.#isOwed = true;
    return Number.NEGATIVE_INFINITY;
  }
}
