// The nodes in the order of their rank, for showing the runners-up of a choice. Only those that are read cost anything.
import TinyQueue from 'tinyqueue';
import { byName, type Node } from '../../cluster/node.ts';
import type { Pool } from './pool.ts';
import { compareRanks, type Rank, type Ranking } from './ranking.ts';
import { OPEN_TO } from './readings.ts';
import type { Request } from './request.ts';

export interface Standing {
  node: Node;
  rank: Rank;
}

/** A node with its rank; or a branch of a pool, with its best node and a rank that none in it is below. */
interface Prospect extends Standing {
  within?: { pool: Pool; branch: number };
}

/** The nodes that no filter refuses, the best first. */
export function* standings(request: Request, ranking: Ranking): Generator<Standing, undefined> {
  const prospects = new TinyQueue<Prospect>([], (a, b) => compareRanks(a.rank, b.rank) || byName(a.node, b.node));
  const demand = { grains: request.grains, settledBy: Number.POSITIVE_INFINITY, openTo: OPEN_TO.nobody };
  const seen = new Set<Node>();

  function enter(node: Node) {
    if (!seen.has(node) && !request.refusal(node)) prospects.push({ node, rank: ranking.of(node) });
    seen.add(node);
  }

  function open(pool: Pool, branch: number) {
    const leaf = pool.best(branch);
    if (!leaf || !pool.mightTake(branch, demand)) return;
    if (pool.isLeaf(branch)) enter(leaf.node);
    else prospects.push({ node: leaf.node, rank: ranking.boundAt(leaf), within: { pool, branch } });
  }

  if (request.terms.node) enter(request.terms.node);
  else {
    for (const node of ranking.favourites()) enter(node);
    for (const pool of request.view.pools.values()) open(pool, 1);
  }
  for (let next = prospects.pop(); next; next = prospects.pop()) {
    const { within } = next;
    if (within) for (const half of [0, 1]) open(within.pool, 2 * within.branch + half);
    else yield next;
  }
}
