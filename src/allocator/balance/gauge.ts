// The imbalance under changes of load that are weighed first, and then kept or dropped. A change costs what it touches.
import type { Cluster } from '../../cluster/cluster.ts';
import type { Node } from '../../cluster/node.ts';
import type { Vector } from '../../cluster/size.ts';
import { amountsOf, get } from '../numbers/amounts.ts';
import type { Cohort } from './imbalance.ts';
import { Site } from './site.ts';

interface Edit {
  site: Site;

  from: Node;
  amounts: Float64Array;
  sign: number;
}

export class Gauge {
  readonly #cluster: Cluster;
  readonly #resources: readonly number[];
  readonly #cohortOf = new Map<Node, Cohort>();
  readonly #sites = new Map<Node, Site>();
  readonly #amounts = new Map<Vector, Float64Array>();
  readonly #touched: Site[] = [];
  readonly #cohorts: Cohort[] = [];
  readonly #edits: Edit[] = [];
  #blur = 0;

  constructor(cluster: Cluster, resources: readonly number[], cohorts: readonly Cohort[]) {
    this.#cluster = cluster;
    this.#resources = resources;
    for (const cohort of cohorts) for (const node of cohort.nodes) this.#cohortOf.set(node, cohort);
  }

  /** The result is shared, so it must not be changed. */
  amountsOf(vector: Vector): Float64Array {
    const amounts = this.#amounts.get(vector) ?? amountsOf(vector, this.#resources);
    this.#amounts.set(vector, amounts);
    return amounts;
  }

  siteOf(node: Node): Site {
    const known = this.#sites.get(node);
    if (known) return known;
    const claims = this.#cluster.policy.failoverReserve ? [...node.claims] : [];
    const site = new Site(
      node,
      this.#cohortOf.get(node),
      this.amountsOf(node.limit),
      amountsOf(node.used, this.#resources),
      claims.map(([from, grains]) => [from, this.amountsOf(grains)]),
    );
    this.#sites.set(node, site);
    return site;
  }

  #touch(site: Site) {
    if (site.touched) return;
    site.touched = true;
    this.#touched.push(site);
  }

  use(site: Site, amounts: Float64Array, sign: number) {
    const { next } = site;
    this.#touch(site);
    for (let i = 0; i < amounts.length; i++) next[i] = get(next, i) + sign * get(amounts, i);
  }

  /** Adds to what the standbys on `site` need if `from` fails. */
  claim(site: Site, from: Site, amounts: Float64Array, sign: number) {
    if (!this.#cluster.policy.failoverReserve) return;
    this.#edits.push({ site, from: from.node, amounts, sign });
    site.claims.add(from.node, amounts, sign);
    this.#touch(site);
  }

  /** How much the changes raise the imbalance and the cost of what needs mending. Sound nodes are taken to stay so. */
  weigh(thoroughly = false): number {
    let rise = 0;
    for (const site of this.#touched) {
      site.measure(this.#blur);
      site.nextFault = thoroughly || site.fault > 0 ? site.measureFault() : 0;
      rise += site.nextFault - site.fault;
      const { cohort, perGrain, used, next } = site;
      if (cohort === undefined) continue;
      if (!cohort.touched) this.#cohorts.push(cohort);
      cohort.touched = true;
      for (let i = 0; i < used.length; i++) {
        if (get(used, i) !== get(next, i))
          cohort.shift(i, get(used, i) * get(perGrain, i), get(next, i) * get(perGrain, i));
      }
      cohort.shift(used.length, site.reserved, site.nextReserved);
    }
    for (const cohort of this.#cohorts) rise += cohort.measure();
    return rise;
  }

  /** Whether the changes leave sound nodes sound. Few changes get this far, so `weigh` does not ask. */
  fits(): boolean {
    for (const site of this.#touched)
      if (site.fault === 0 && !site.hasRoomToSpare && site.measureFault() > 0) return false;
    return true;
  }

  /** Sets how far reserves are smoothed, from 0 to 1, and returns how much that raises the score. */
  blur(amount: number): number {
    if (amount === this.#blur) return 0;
    this.#blur = amount;
    for (const site of this.#sites.values()) this.#touch(site);
    const rise = this.weigh();
    this.keep();
    return rise;
  }

  keep() {
    while (this.#edits.length > 0) this.#edits.pop();
    for (let site = this.#touched.pop(); site !== undefined; site = this.#touched.pop()) site.keep();
    for (let cohort = this.#cohorts.pop(); cohort !== undefined; cohort = this.#cohorts.pop()) cohort.keep();
  }

  drop() {
    for (let edit = this.#edits.pop(); edit !== undefined; edit = this.#edits.pop())
      edit.site.claims.add(edit.from, edit.amounts, -edit.sign);
    for (let site = this.#touched.pop(); site !== undefined; site = this.#touched.pop()) site.drop();
    for (let cohort = this.#cohorts.pop(); cohort !== undefined; cohort = this.#cohorts.pop()) cohort.drop();
  }
}
