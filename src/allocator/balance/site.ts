// One node's load in a search, as kept and as being weighed.
import type { Node } from '../../cluster/node.ts';
import { get } from '../numbers/amounts.ts';
import { Claims } from './claims.ts';
import type { Cohort } from './imbalance.ts';

/** Mending comes ahead of any gain in imbalance, and an overfilled node ahead of a breach of the reserve. */
const OVERFILL_COST = 1000;
const BREACH_COST = 100;

export class Site {
  readonly node: Node;
  /** None if the node is not scored. */
  readonly cohort: Cohort | undefined;
  readonly limit: Float64Array;
  readonly perGrain: Float64Array;
  readonly used: Float64Array;
  readonly next: Float64Array;
  readonly claims: Claims;
  reserved = 0;
  nextReserved = 0;
  /** The largest share among the claims, as last measured. */
  nextLargest = 0;
  /** The cost of what needs mending. */
  fault = 0;
  nextFault = 0;
  touched = false;
  /** What may be used, and used and reserved together: the limit, or more if it was past that from the start. */
  readonly #mostUsed: Float64Array;
  readonly #mostClaimed: Float64Array;

  constructor(
    node: Node,
    cohort: Cohort | undefined,
    limit: Float64Array,
    used: Float64Array,
    claims: [Node, Float64Array][],
  ) {
    this.node = node;
    this.cohort = cohort;
    this.limit = limit;
    this.perGrain = limit.map((grains) => (grains > 0 ? 1 / grains : 0));
    this.used = used;
    this.next = used.slice();
    this.claims = new Claims(this.perGrain, claims.length);
    for (const [from, amounts] of claims) this.claims.add(from, amounts, 1);
    this.#mostUsed = limit.map((grains, i) => Math.max(grains, get(used, i)));
    this.#mostClaimed = limit.map((grains, i) => Math.max(grains, get(used, i) + this.claims.reserve(i)));
    this.measure(0);
    this.nextFault = this.measureFault();
    this.keep();
  }

  /** True only if it is sound. The largest reserved share bounds the reserve, so most loads need no closer look. */
  get hasRoomToSpare(): boolean {
    const { next, limit, nextLargest } = this;
    for (let i = 0; i < next.length; i++) if (get(next, i) >= get(limit, i) * (1 - nextLargest - 1e-9)) return false;
    return true;
  }

  /** The cost of overfill and breach, to the grain. Infinite if either is worse than it may be. */
  measureFault(): number {
    let overfill = 0;
    let breach = 0;
    for (let i = 0; i < this.limit.length; i++) {
      const limit = get(this.limit, i);
      const used = get(this.next, i);
      const claimed = used + this.claims.reserve(i);
      if (used > get(this.#mostUsed, i) || claimed > get(this.#mostClaimed, i)) return Number.POSITIVE_INFINITY;
      if (used > limit) overfill += (used - limit) / used;
      if (claimed > limit && claimed > used) breach += (claimed - limit) / claimed;
    }
    return (overfill > 0 ? OVERFILL_COST * (1 + overfill) : 0) + (breach > 0 ? BREACH_COST * (1 + breach) : 0);
  }

  /**
   * Works out the reserved share of the load being weighed. The reserve is the largest claim, so it
   * does not fall until the last of several equal claims is gone. `blur` gives a search a slope to follow there: it
   * blends in the claims' 4-norm, which each of them lowers by leaving.
   */
  measure(blur: number) {
    const largest = this.claims.largestShare();
    this.nextLargest = largest;
    this.nextReserved = blur > 0 ? largest + blur * (this.claims.norm() - largest) : largest;
  }

  keep() {
    const { used, next } = this;
    for (let i = 0; i < used.length; i++) used[i] = get(next, i);
    this.reserved = this.nextReserved;
    this.fault = this.nextFault;
    this.touched = false;
  }

  drop() {
    const { used, next } = this;
    for (let i = 0; i < used.length; i++) next[i] = get(used, i);
    this.touched = false;
  }
}
