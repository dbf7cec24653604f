import type { Node } from '../../cluster/node.ts';
import type { Workload } from '../../cluster/workload.ts';

/** The workloads of each owner, for finding the nodes that an exclusive one may share. */
export class Owners {
  readonly #workloads: ReadonlyMap<string, Workload>;
  /** Leaves out the workloads that are their own owner, as most are. */
  readonly #byOwner = new Map<string, Set<Workload>>();

  constructor(workloads: ReadonlyMap<string, Workload>) {
    this.#workloads = workloads;
  }

  replace(workload: Workload, before: string | undefined, after: string | undefined) {
    const earlier = before === undefined ? undefined : this.#byOwner.get(before);
    if (before !== undefined && earlier?.delete(workload) && earlier.size === 0) this.#byOwner.delete(before);
    if (after === undefined || after === workload.name) return;
    this.#byOwner.set(after, (this.#byOwner.get(after) ?? new Set()).add(workload));
  }

  /** The nodes that an owner's workloads are on, perhaps with some more; nothing if those are more than `most`. */
  nodesOf(owner: string, most: number): Node[] | undefined {
    const nodes = [];
    for (const workload of [this.#workloads.get(owner), ...(this.#byOwner.get(owner) ?? [])]) {
      if (!workload) continue;
      if (nodes.length + workload.copies.size > most) return undefined;
      for (const { node } of [...workload.copies, ...workload.holds]) nodes.push(node);
    }
    return nodes;
  }
}
