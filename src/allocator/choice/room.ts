// Whether a node has room: now, and for the failovers that it must be able to take (N+1).
import type { Node } from '../../cluster/node.ts';
import { at, largest, minus, NOTHING, plus, type Vector } from '../../cluster/size.ts';

/** The number of some resource that the node has too little of, or -1. */
export function lacking(node: Node, wanted: Vector): number {
  for (let resource = 0; resource < wanted.length; resource++) {
    const grains = at(wanted, resource);
    if (grains > 0 && grains > node.free(resource)) return resource;
  }
  return -1;
}

/** The largest share of what is wanted that the node lacks. */
export const shortfall = (node: Node, wanted: Vector) =>
  wanted.reduce((most, grains, resource) => (grains > 0 ? Math.max(most, 1 - node.free(resource) / grains) : most), 0);

export const freeOn = (node: Node) => minus(node.limit, node.used);

/** How a change shifts a node's claims: standbys of so much gain these primaries' nodes, and lose that one. */
export interface Shift {
  grains: Vector;
  gains: Node[];
  loses?: Node;
}

export function reserveAfter(node: Node, { grains, gains, loses }: Shift): Vector {
  const claimOf = (from: Node) => node.claims.get(from) ?? NOTHING;
  let reserve = node.reserve;
  if (loses && node.claims.has(loses)) {
    reserve = NOTHING;
    for (const [from, claim] of node.claims) reserve = largest(reserve, from === loses ? minus(claim, grains) : claim);
  }
  for (const from of gains) if (from !== node) reserve = largest(reserve, plus(claimOf(from), grains));
  return reserve;
}

/** The number of a resource in which taking `taken`, and keeping `reserve`, creates or worsens a breach; or -1. */
export function breached(node: Node, taken: Vector, reserve: Vector): number {
  for (let resource = 0; resource < reserve.length; resource++) {
    const needed = at(taken, resource) + at(reserve, resource);
    if (at(reserve, resource) > 0 && needed > node.free(resource) && needed > at(node.reserve, resource))
      return resource;
  }
  return -1;
}
