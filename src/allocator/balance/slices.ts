// Cuts a cluster into sets of nodes that are each quick to search.
import type { Node } from '../../cluster/node.ts';
import type { Cohort } from './imbalance.ts';

const COPIES_PER_SLICE = 4000;
const FEWEST_NODES = 16;

export interface Slice {
  nodes: Node[];
  /** Its part of the copies on the nodes that are still to be searched. */
  share: number;
}

export const copiesOn = (nodes: readonly Node[]) => nodes.reduce((sum, node) => sum + node.copies.size, 0);

/** Every so-manyth node in the order of fill is a fair sample, which evens out to the mean of the whole cohort. */
function sample(nodes: Node[]): Node[] {
  const slices = Math.min(Math.ceil(copiesOn(nodes) / COPIES_PER_SLICE), Math.floor(nodes.length / FEWEST_NODES));
  if (slices <= 1) return nodes;
  const ranked = nodes
    .map((node) => ({ node, fill: node.fill(node.reserve) }))
    .sort((a, b) => b.fill - a.fill)
    .map(({ node }) => node);
  return ranked.filter((_, rank) => rank % slices === 0);
}

/** Whole cohorts while they are small, else a sample of one. */
export function nextSlice(cohorts: readonly Cohort[], done: ReadonlySet<string>): Slice {
  const left = cohorts
    .map(({ nodes }) => nodes.filter(({ name }) => !done.has(name)))
    .filter(({ length }) => length > 0);
  const [first = [], ...others] = left;
  const taken = [sample(first)];
  let copies = copiesOn(first);
  for (const nodes of others) {
    copies += copiesOn(nodes);
    if (copies > COPIES_PER_SLICE) break;
    taken.push(nodes);
  }
  const nodes = taken.flat();
  return { nodes, share: copiesOn(nodes) / (copiesOn(left.flat()) || 1) };
}
