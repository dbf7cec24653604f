// How the nodes that could take a replica are compared: as tuples, lower first, never as a weighted sum.
import type { Node, Zone } from '../../cluster/node.ts';
import type { Why } from '../../contract/entries.ts';
import type { Case } from '../case.ts';
import { followersOf, hostsOf, ofAnyRole, runsOn, stranded } from '../rules/followers.ts';
import type { Rule } from '../rules/rule.ts';
import type { Leaf } from './pool.ts';
import type { Request } from './request.ts';
import { domainOf } from './tally.ts';

export type Rank = number[];

export function compareRanks(a: Rank, b: Rank): number {
  for (let i = 0; i < a.length && i < b.length; i++) if (a[i] !== b[i]) return (a[i] ?? 0) < (b[i] ?? 0) ? -1 : 1;
  return 0;
}

const NO_FOLLOWERS = new Map<Case, string>();

/**
 * A rank is: whether the node is a spare; the look ahead; `spread`; each `prefer` rule; the score; the followers
 * that run there; the zone's fill; the node's load; its number of replicas. The name breaks a tie.
 */
export class Ranking {
  readonly #request: Request;
  readonly #spread: string[];
  readonly #followers: Map<Case, string>;
  /** The rule whose domain the first replica picks for all. */
  readonly #gathering: Rule | undefined;
  readonly #byZoneFill: boolean;
  #roomy: Map<string, boolean> | undefined;
  #least: Map<string, number> | undefined;

  constructor(request: Request) {
    const { subject, workload, context, rules, role, situation, cluster } = request;
    this.#request = request;
    this.#spread = workload.spec.spread;
    const mentioned = context.relations.mentionsOf(workload).length > 0;
    this.#followers = mentioned
      ? this.#unprovided(followersOf(subject, (mention) => Boolean(role) || ofAnyRole(mention)))
      : NO_FOLLOWERS;
    this.#gathering = rules.live.find(
      ({ spec }) => 'together' in spec && !spec.for && situation.census.domains(spec.together) === 0,
    );
    this.#byZoneFill = cluster.zones.size > 1 && (this.#spread.includes('zone') || cluster.policy.firstFit > 0);
  }

  get looksAhead(): boolean {
    return this.#followers.size > 0 || this.#gathering !== undefined;
  }

  /** The names of a rank's parts. */
  get criteria(): string[] {
    const spread = [...this.#spread, ...this.#spread.filter((label) => label === 'node')].map(
      (label) => `spread by ${label}`,
    );
    const prefer = this.#request.rules.prefer.map(
      ({ spec }) => `prefer[${this.#request.workload.spec.prefer.indexOf(spec)}]`,
    );
    return ['spare', 'look ahead', ...spread, ...prefer, 'score', 'dependents', 'zone fill', 'load', 'replicas'];
  }

  /** The start of the rank, up to the end of `spread`. */
  spreadOf(node: Node): Rank {
    const { context, situation, grains, replacing } = this.#request;
    const isHome = replacing?.node === node;
    const ahead = this.#followers.size > 0 ? stranded(this.#followers, node, isHome ? [] : grains) : 0;
    const rank = [Number(context.index.spares.has(node)), ahead + Number(!isHome && !this.#fitsAll(node))];
    const own = situation.census.count('node', node);
    for (const label of this.#spread)
      rank.push(label === 'node' ? Math.min(own, 1) : situation.census.count(label, node));
    if (this.#spread.includes('node')) rank.push(own);
    return rank;
  }

  /** A `spreadOf` that no node of the zone with `own` replicas or more is below. */
  leastSpreadIn(zone: Zone, own = 0): Rank {
    const rank = [0, 0];
    for (const label of this.#spread) rank.push(label === 'node' ? Math.min(own, 1) : this.#leastIn(zone, label));
    if (this.#spread.includes('node')) rank.push(own);
    return rank;
  }

  /** 1 for each `prefer` rule that is given up. */
  preferencesOf(node: Node): Rank {
    return this.#request.rules.prefer.map((rule) => Number(!this.#request.holds(rule, node)));
  }

  scoreOf(node: Node): number {
    const { rules, view, workload } = this.#request;
    let score = view.leaves.get(node)?.pool.score ?? 0;
    for (const rule of rules.scores) if (!rule.fixed && this.#request.holds(rule, node)) score += rule.spec.weight ?? 0;
    return score + (workload.spec.primaries > 0 ? (workload.scores?.get(node) ?? 0) : 0);
  }

  of(node: Node): Rank {
    const { context, rules } = this.#request;
    const rank = this.spreadOf(node);
    if (rules.prefer.length > 0) rank.push(...this.preferencesOf(node));
    let present = 0;
    for (const follower of this.#followers.keys()) if (runsOn(follower, node)) present++;
    const load = context.index.loadOf(node, this.#request.reserveOn(node));
    rank.push(0 - this.scoreOf(node), 0 - present, this.#zoneFill(node), load, node.copies.size);
    return rank;
  }

  /** A rank that no node after this one in its pool is below, the `favourites` aside. */
  boundAt({ pool, node, own, load, replicas }: Leaf): Rank {
    const { rules } = this.#request;
    const rank = this.leastSpreadIn(pool.zone, own);
    let fixed = 0;
    for (const rule of rules.prefer)
      rank.push(Number(rule.fixed ? !pool.preferred[fixed++] : this.#cannotHold(rule, node)));
    let score = pool.score;
    for (const rule of rules.scores) {
      if (!rule.fixed && (rule.spec.weight ?? 0) > 0 && !this.#cannotHold(rule, node)) score += rule.spec.weight ?? 0;
    }
    rank.push(0 - score, 0, this.#zoneFill(node), load, replicas);
    return rank;
  }

  /** The few nodes that something attracts the replica to, which may rank better than their pool's bound. */
  favourites(): Node[] {
    const { rules, workload, context, failure } = this.#request;
    const nodes = failure ? [...context.index.spares] : [];
    if (rules.prefer.length + rules.scores.length + this.#followers.size === 0 && !workload.scores) return nodes;
    return nodes.concat(
      [...rules.prefer, ...rules.scores].flatMap((rule) => this.#request.onlyNodesFor(rule) ?? []),
      [...this.#followers.keys()].flatMap(hostsOf),
      [...(workload.scores?.keys() ?? [])],
    );
  }

  /** What the ledger records of a choice. */
  why(node: Node): Why {
    const { situation, rules, workload } = this.#request;
    const why: Why = { fill: Math.round(node.fill() * 1000) / 1000 };
    for (const label of this.#spread) {
      why.spread ??= {};
      why.spread[label] = situation.census.count(label, node);
    }
    const gaveUp = rules.prefer.filter((rule) => !this.#request.holds(rule, node));
    if (gaveUp.length > 0) why.gaveUp = gaveUp.map((rule) => workload.spec.prefer.indexOf(rule.spec));
    if (rules.scores.length > 0 || workload.scores?.size) why.score = this.scoreOf(node);
    return why;
  }

  #zoneFill(node: Node): number {
    return this.#byZoneFill ? this.#request.context.index.zoneLoads().fill(node.zone) : 0;
  }

  /** Whether the rule fails on all of the node's pool, the favourites aside. */
  #cannotHold(rule: Rule, node: Node): boolean {
    if (rule.per === 'zone') return !this.#request.holds(rule, node);
    return 'with' in rule.spec || rule.only?.(this.#request.situationFor(rule)) !== undefined;
  }

  #leastIn(zone: Zone, label: string): number {
    const { situation, context } = this.#request;
    if (label === 'zone') return situation.census.countIn(label, zone.name);
    const key = `${label}\0${zone.name}`;
    this.#least ??= new Map();
    let least = this.#least.get(key);
    if (least !== undefined) return least;
    least = Number.POSITIVE_INFINITY;
    for (const domain of context.index.domains.within(zone, label)) {
      least = Math.min(least, situation.census.countIn(label, domain));
      if (least === 0) break;
    }
    this.#least.set(key, least);
    return least;
  }

  /** A follower that has enough of this workload's replicas to be with has no say about the others. */
  #unprovided(followers: Map<Case, string>): Map<Case, string> {
    const { survey, replacing, role } = this.#request;
    const others = role ? [] : survey.allKept.filter((copy) => copy !== replacing && copy.node.reachable);
    const nodes = [...new Set([...others.map((copy) => copy.node), ...(role ? [] : survey.placed)])];
    const lacksHosts = (entry: [Case, string]) => {
      const { replicas } = entry[0].spec;
      return replicas === 'all' || nodes.filter((node) => stranded(new Map([entry]), node, []) === 0).length < replicas;
    };
    return new Map([...followers].filter(lacksHosts));
  }

  /** Whether the node's domain has room for all the replicas that must be together. */
  #fitsAll(node: Node): boolean {
    const per = this.#gathering?.per;
    if (per === undefined) return true;
    const domain = domainOf(node, per);
    this.#roomy ??= new Map();
    const fits = this.#roomy.get(domain) ?? this.#placesIn(per, domain) >= this.#request.survey.wanted;
    this.#roomy.set(domain, fits);
    return fits;
  }

  #placesIn(label: string, domain: string): number {
    const { context, workload, survey } = this.#request;
    const plain = this.#request.with({ role: undefined });
    const most = workload.spec.maxPerNode ?? survey.wanted;
    let places = 0;
    for (const node of context.index.domains.nodes(label, domain)) {
      if (places >= survey.wanted) break;
      if (plain.refusal(node)) continue;
      const { grains } = workload.size;
      const counts = grains.map((each, resource) => (each > 0 ? Math.floor(node.free(resource) / each) : most));
      places += Math.min(most, ...counts);
    }
    return places;
  }
}
