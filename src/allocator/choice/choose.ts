// Finds the best node for a request by branch and bound over the index. test/allocator holds it equal to a full scan.
import type { Node } from '../../cluster/node.ts';
import type { Why } from '../../contract/entries.ts';
import type { Demand, Leaf, Pool } from './pool.ts';
import { compareRanks, type Rank, Ranking } from './ranking.ts';
import { OPEN_TO } from './readings.ts';
import type { Request } from './request.ts';

export interface Choice {
  node: Node;
  why: Why;
}

/** Narrows a search for a better place than the one that a replica has. */
export interface Bar {
  /** The start of a rank that a node must be below. */
  below?: Rank;
  pools?: (pool: Pool) => boolean;
}

/** A list of nodes up to this long is quicker to read than the index is to search. */
const SHORT_LIST = 128;

const fewIn = ({ view }: Request) => Math.max(SHORT_LIST, view.leaves.size / 8);

class Search {
  readonly #request: Request;
  readonly #ranking: Ranking;
  readonly #demand: Demand;
  #bestRank: Rank | undefined;
  best: Node | undefined;
  passedOver = 0;

  constructor(request: Request, ranking: Ranking, below: Rank | undefined, openTo: number) {
    this.#request = request;
    this.#ranking = ranking;
    const settledBy = request.terms.optional ? request.cluster.now : Number.POSITIVE_INFINITY;
    this.#demand = { grains: request.grains, settledBy, openTo };
    this.#bestRank = below;
  }

  consider(node: Node) {
    if (!this.#request.view.leaves.has(node)) return;
    const rank = this.#ranking.of(node);
    if (!this.#beatsBest(rank, node) || !this.#request.admits(node)) return;
    this.best = node;
    this.#bestRank = rank;
  }

  /** The most promising pool goes first, which usually leaves nothing to find in the others. */
  searchPools(pools: Iterable<Pool>, admitted: Bar['pools']) {
    const hopes: { leaf: Leaf; bound: Rank }[] = [];
    for (const pool of pools) {
      const leaf = pool.best(1);
      if (!leaf || !pool.mightTake(1, this.#demand) || admitted?.(pool) === false) continue;
      const hope = { leaf, bound: this.#ranking.boundAt(leaf) };
      if (hopes[0] && compareRanks(hope.bound, hopes[0].bound) < 0) hopes.unshift(hope);
      else hopes.push(hope);
    }
    for (const { leaf, bound } of hopes) {
      if (!this.#beatsBest(bound, leaf.node) || this.#refusesZone(leaf.node)) continue;
      this.consider(leaf.node);
      if (this.#beatsBest(bound, leaf.node)) this.#searchBeside(leaf, 1);
    }
  }

  /** Searches a branch whose best leaf has been considered. */
  #searchBeside(seen: Leaf, branch: number) {
    const { pool } = seen;
    if (pool.isLeaf(branch)) return void this.passedOver++;
    if (!pool.mightTake(branch, this.#demand)) return;
    const half = pool.best(2 * branch) === seen ? 2 * branch : 2 * branch + 1;
    this.#search(pool, half ^ 1);
    this.#searchBeside(seen, half);
  }

  #search(pool: Pool, branch: number) {
    const leaf = pool.best(branch);
    if (!leaf || !pool.mightTake(branch, this.#demand)) return;
    // In a cluster that is nearly full, most of a search finds nothing, and nothing needs ranking until it does.
    if (!this.#bestRank && !pool.mightTake(pool.branchOf(leaf), this.#demand)) return this.#searchBeside(leaf, branch);
    const bound = this.#ranking.boundAt(leaf);
    if (!this.#beatsBest(bound, leaf.node)) return;
    this.consider(leaf.node);
    if (this.#beatsBest(bound, leaf.node)) this.#searchBeside(leaf, branch);
  }

  #beatsBest(rank: Rank, node: Node): boolean {
    const order = this.#bestRank ? compareRanks(rank, this.#bestRank) : -1;
    return order < 0 || (order === 0 && this.best !== undefined && node.name < this.best.name);
  }

  #refusesZone(node: Node): boolean {
    const request = this.#request;
    for (const rule of request.rules.live)
      if (rule.per === 'zone' && !('with' in rule.spec) && !request.holds(rule, node)) return true;
    return request.exceedsCeiling(node.zone);
  }
}

/** The only nodes that could do, if a term or a required rule leaves few. */
function shortList(request: Request): Node[] | undefined {
  if (request.terms.node) return [request.terms.node];
  for (const rule of request.rules.live) {
    const nodes = request.onlyNodesFor(rule, fewIn(request));
    if (nodes) return nodes;
  }
  return undefined;
}

export function choose(
  request: Request,
  { below, pools }: Bar = {},
  ranking = new Ranking(request),
): Choice | undefined {
  const { view, context, situation, workload, cluster } = request;
  const { exclusive, owner } = workload.spec;
  const few = shortList(request);
  // With its owner's nodes at hand, the search can pass over those that exclusivity closes to everyone else.
  const own = !few && (exclusive || cluster.exclusives > 0) ? context.owners.nodesOf(owner, fewIn(request)) : undefined;
  const search = new Search(request, ranking, below, own ? OPEN_TO[exclusive ? 'anybody' : 'sharers'] : OPEN_TO.nobody);
  for (const node of few ?? ranking.favourites().concat(own ?? [])) {
    const pool = view.leaves.get(node)?.pool;
    if (pool && pools?.(pool) !== false) search.consider(node);
  }
  if (!few) search.searchPools(view.pools.values(), pools);
  if (search.passedOver > 8 && !view.tally)
    context.index.passedOver(situation.census.tally, Math.min(search.passedOver, situation.census.tally.total));
  return search.best && { node: search.best, why: ranking.why(search.best) };
}
