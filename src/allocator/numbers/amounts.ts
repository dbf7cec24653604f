// Resources as the searches compute with them: in typed arrays, and in the order of their names, since no decision may
// depend on the order in which a cluster first saw them.
import type { Cluster } from '../../cluster/cluster.ts';
import { compareText } from '../../cluster/node.ts';
import { at, type Vector } from '../../cluster/size.ts';

export function get(values: Float64Array, i: number): number {
  return values[i] ?? 0;
}

/** The numbers of the resources that some node has, in the order of their names. */
export function resourcesOf({ resources, nodes }: Cluster): number[] {
  const had = new Set<number>();
  for (const { limit } of nodes.values()) for (let i = 0; i < limit.length; i++) if (at(limit, i) > 0) had.add(i);
  return [...had].sort((a, b) => compareText(resources.all[a] ?? '', resources.all[b] ?? ''));
}

export function amountsOf(vector: Vector, resources: readonly number[]): Float64Array {
  const amounts = new Float64Array(resources.length);
  for (let i = 0; i < amounts.length; i++) amounts[i] = at(vector, resources[i] ?? 0);
  return amounts;
}
