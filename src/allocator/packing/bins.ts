// Fits items into bins by moves and swaps. A bin may overflow meanwhile, and an overflow that will not go away weighs
// more and more, until shifting it to another bin counts as progress.
import type { Node } from '../../cluster/node.ts';
import { get } from '../numbers/amounts.ts';
import { Dice } from '../numbers/dice.ts';

/** Iterations for which an item stays where it was put. */
const TENURE = 3;
/** Any overflow costs at least this share of a typical item, so that few large ones beat many small ones. */
const LEAST_OVERFLOW = 0.1;
const FORGETTING = 0.99;

export class Bin {
  readonly node: Node;
  /** What it holds beyond its room; below zero while there is some left. */
  readonly over: Float64Array;
  readonly weights: Float64Array;
  readonly items: Item[] = [];
  cost = 0;

  constructor(node: Node, room: Float64Array) {
    this.node = node;
    this.over = room.map((grains) => -grains);
    this.weights = room.map(() => 1);
  }
}

export interface Item {
  readonly size: Float64Array;
  bin: Bin;
  /** Whether it may go there, once `leaving` has left. Room is not the question. */
  mayEnter(bin: Bin, leaving: Item | undefined): boolean;
  restsUntil: number;
}

export class Packing {
  /** Changes weighed so far. */
  work = 0;
  readonly #bins: readonly Bin[];
  /** For each resource, one over the size of a typical item. */
  readonly #scale: Float64Array;
  readonly #nothing: Float64Array;
  readonly #dice = new Dice(1);
  #iteration = 0;

  constructor(bins: readonly Bin[], typical: Float64Array) {
    this.#bins = bins;
    this.#scale = typical.map((grains) => (grains > 0 ? 1 / grains : 0));
    this.#nothing = new Float64Array(typical.length);
  }

  /** What a bin would cost with one size more and another less. */
  #cost({ over, weights }: Bin, more: Float64Array, less: Float64Array): number {
    let cost = 0;
    for (let i = 0; i < over.length; i++) {
      const excess = get(over, i) + get(more, i) - get(less, i);
      if (excess > 0) cost += get(weights, i) * (excess * get(this.#scale, i) + LEAST_OVERFLOW);
    }
    return cost;
  }

  #charge(bin: Bin, size: Float64Array, sign: number) {
    for (let i = 0; i < size.length; i++) bin.over[i] = get(bin.over, i) + sign * get(size, i);
    bin.cost = this.#cost(bin, this.#nothing, this.#nothing);
  }

  add(item: Item, bin: Bin) {
    item.bin = bin;
    bin.items.push(item);
    this.#charge(bin, item.size, 1);
  }

  remove(item: Item) {
    item.bin.items.splice(item.bin.items.indexOf(item), 1);
    this.#charge(item.bin, item.size, -1);
  }

  /** The bin where it overflows least. */
  bestFor(item: Item): Bin | undefined {
    let [best, least]: [Bin | undefined, number] = [undefined, Number.POSITIVE_INFINITY];
    for (const bin of this.#bins) {
      const cost = this.#cost(bin, item.size, this.#nothing) - bin.cost;
      if (cost < least && item.mayEnter(bin, undefined)) [best, least] = [bin, cost];
    }
    this.work += this.#bins.length;
    return best;
  }

  #shift(item: Item, bin: Bin) {
    this.remove(item);
    this.add(item, bin);
    item.restsUntil = this.#iteration + TENURE;
  }

  /** Makes the move or swap out of a bin that lowers the cost most, if any does. */
  #relieve(from: Bin): boolean {
    let best: { item: Item; to: Bin; other: Item | undefined } | undefined;
    let least = -1e-9;
    for (const item of from.items) {
      if (item.restsUntil > this.#iteration) continue;
      for (const to of this.#bins) {
        if (to === from) continue;
        this.work += to.items.length + 1;
        for (let i = to.items.length; i >= 0; i--) {
          const other = i < to.items.length ? to.items[i] : undefined;
          if (other !== undefined && other.restsUntil > this.#iteration) continue;
          const back = other === undefined ? this.#nothing : other.size;
          const relief = this.#cost(from, back, item.size) - from.cost - to.cost;
          if (relief >= least) continue;
          const rise = relief + this.#cost(to, item.size, back);
          if (rise >= least || !item.mayEnter(to, other) || other?.mayEnter(from, item) === false) continue;
          least = rise;
          best = { item, to, other };
        }
      }
    }
    if (best) this.#shift(best.item, best.to);
    if (best?.other) this.#shift(best.other, from);
    return best !== undefined;
  }

  #reweigh(bin: Bin, weigh: (weight: number, overflows: boolean) => number) {
    for (let i = 0; i < bin.weights.length; i++) bin.weights[i] = weigh(get(bin.weights, i), get(bin.over, i) > 0);
    this.#charge(bin, this.#nothing, 0);
  }

  /** Works until nothing overflows, which it returns, or until `work` has reached the limit. */
  settle(limit: number): boolean {
    const bins = this.#bins;
    for (;;) {
      const bin = this.#dice.pick(bins.filter(({ cost }) => cost > 0));
      if (!bin || this.work >= limit) return !bin;
      this.work += bins.length;
      if (!this.#relieve(bin)) this.#reweigh(bin, (weight, overflows) => (overflows ? weight + 1 : weight));
      if (++this.#iteration % bins.length > 0) continue;
      for (const one of bins) this.#reweigh(one, (weight) => 1 + (weight - 1) * FORGETTING);
    }
  }
}
