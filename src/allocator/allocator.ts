import type { Cluster } from '../cluster/cluster.ts';
import type { Head } from '../cluster/open-command.ts';
import type { Step } from '../contract/entries.ts';

export const ALLOCATOR_VERSION = 1;

/** The allocator's outline. It decides nothing yet. */
export class Allocator {
  readonly cluster: Cluster;

  constructor(cluster: Cluster) {
    this.cluster = cluster;
  }

  hasWork(): boolean {
    return false;
  }

  nextWake(_options?: { hopeless: boolean }): number {
    return Number.POSITIVE_INFINITY;
  }

  /** Makes the decision that will stand at `head`, folding each step into the cluster as it goes. */
  decide(_head: Head): Step[] {
    return [];
  }
}
