// The score that rebalancing lowers, and the nodes that it is taken over.
import type { Cluster } from '../../cluster/cluster.ts';
import { byName, type Node } from '../../cluster/node.ts';
import { at, NOTHING, type Vector } from '../../cluster/size.ts';
import type { Imbalance } from '../../contract/rebalance.ts';
import { get, resourcesOf } from '../numbers/amounts.ts';

/** Reserved room is idle, so its sum counts too. */
const IDLE_WEIGHT = 0.25;

/** Idle room would otherwise be bought at any unevenness of the disks, so a search adds this for a deviation beyond. */
const LOPSIDED = { from: 0.1, weight: 2 };

export const reserveOf = ({ policy }: Cluster, node: Node): Vector => (policy.failoverReserve ? node.reserve : NOTHING);

/** Nodes that are compared with each other. Its terms are the used share of each resource, then the reserved share. */
export class Cohort {
  readonly nodes: Node[];
  readonly #counts: Float64Array;
  /** For each term the sum of the shares, and that of their squares. */
  readonly #now: Float64Array;
  readonly #next: Float64Array;
  readonly #keepsReserves: boolean;
  score = 0;
  nextScore = 0;
  touched = false;

  constructor(cluster: Cluster, nodes: Node[], resources: readonly number[]) {
    const width = resources.length;
    this.nodes = nodes;
    this.#counts = new Float64Array(width + 1);
    this.#now = new Float64Array(2 * width + 2);
    this.#next = new Float64Array(2 * width + 2);
    for (const node of nodes) {
      let reserved = 0;
      for (const [term, resource] of resources.entries()) {
        const limit = at(node.limit, resource);
        if (limit === 0) continue;
        this.#counts[term] = get(this.#counts, term) + 1;
        this.shift(term, 0, at(node.used, resource) / limit);
        reserved = Math.max(reserved, at(reserveOf(cluster, node), resource) / limit);
      }
      this.shift(width, 0, reserved);
    }
    this.#counts[width] = nodes.length;
    this.#keepsReserves = this.idle() > 0;
    this.measure();
    this.keep();
  }

  /** One node's share changes. */
  shift(term: number, from: number, to: number) {
    const next = this.#next;
    next[2 * term] = get(next, 2 * term) + to - from;
    next[2 * term + 1] = get(next, 2 * term + 1) + to * to - from * from;
  }

  deviation(term: number): number {
    const count = get(this.#counts, term);
    const sum = get(this.#next, 2 * term);
    const spread = get(this.#next, 2 * term + 1) * count - sum * sum;
    // What rounding leaves of an even cohort would pass for a gain once its root is taken.
    return spread > 1e-11 * (1 + sum * sum) ? Math.sqrt(spread) / count : 0;
  }

  idle(): number {
    return IDLE_WEIGHT * get(this.#next, this.#next.length - 2);
  }

  /** The sum of its parts. */
  imbalance(): number {
    return this.#counts.reduce((sum, _, term) => sum + this.deviation(term), this.idle());
  }

  /** Returns how much the shifts since the last `keep` or `drop` raise the score that a search lowers. */
  measure(): number {
    const resources = this.#counts.length - 1;
    let score = this.idle() + this.deviation(resources);
    for (let term = 0; term < resources; term++) {
      const deviation = this.deviation(term);
      score += deviation + (this.#keepsReserves ? LOPSIDED.weight * Math.max(0, deviation - LOPSIDED.from) : 0);
    }
    this.nextScore = score;
    return score - this.score;
  }

  keep() {
    for (let i = 0; i < this.#now.length; i++) this.#now[i] = get(this.#next, i);
    this.score = this.nextScore;
    this.touched = false;
  }

  drop() {
    for (let i = 0; i < this.#now.length; i++) this.#next[i] = get(this.#now, i);
    this.touched = false;
  }
}

/** The labels of the `together` rules that bind most replicas. One small workload's rule does not split a cluster. */
function dividingLabels({ workloads }: Cluster): string[] {
  const bound = new Map<string, number>();
  let total = 0;
  for (const { spec, copies } of workloads.values()) {
    total += copies.size;
    for (const rule of spec.require) {
      if ('together' in rule && !rule.for) bound.set(rule.together, (bound.get(rule.together) ?? 0) + copies.size);
    }
  }
  return [...bound.keys()].filter((label) => 2 * (bound.get(label) ?? 0) > total).sort();
}

/** Spares and draining nodes are meant to be empty. */
export function nodesInService(cluster: Cluster): Node[] {
  const spares = new Set(cluster.spares);
  return [...cluster.nodes.values()].filter((node) => node.reachable && !node.drain && !spares.has(node.name));
}

/** The nodes in service, by the groups that `together` rules keep apart. */
export function cohortsOf(cluster: Cluster, resources: readonly number[]): Cohort[] {
  const labels = dividingLabels(cluster);
  const groups = new Map<string, Node[]>();
  for (const node of nodesInService(cluster).sort(byName)) {
    const key = labels.length > 0 ? JSON.stringify(labels.map((label) => node.domain(label))) : '';
    const group = groups.get(key);
    if (group) group.push(node);
    else groups.set(key, [node]);
  }
  return [...groups.values()].map((nodes) => new Cohort(cluster, nodes, resources));
}

/** The cluster's imbalance with its parts, each summed over the cohorts. */
export function imbalanceOf(cluster: Cluster): Imbalance {
  const resources = resourcesOf(cluster);
  const cohorts = cohortsOf(cluster, resources);
  const total = (part: (cohort: Cohort) => number) =>
    Math.round(cohorts.reduce((sum, cohort) => sum + part(cohort), 0) * 1e6) / 1e6;
  const nodes = cohorts.flatMap((cohort) => cohort.nodes);
  return {
    score: total((cohort) => cohort.imbalance()),
    used: Object.fromEntries(
      resources.map((resource, term) => [cluster.resources.all[resource], total((cohort) => cohort.deviation(term))]),
    ),
    reserved: total((cohort) => cohort.deviation(resources.length)),
    idle: total((cohort) => cohort.idle()),
    overfilled: nodes.filter((node) => node.overfilled).length,
    breaches: cluster.policy.failoverReserve ? nodes.filter((node) => node.breachesReserve).length : 0,
  };
}
