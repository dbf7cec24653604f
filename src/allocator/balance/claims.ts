// What one node's standbys need if each other node fails, in a search. One table holds it all, since a search of
// thousands of nodes spends its time waiting for memory.
import type { Node } from '../../cluster/node.ts';
import { get } from '../numbers/amounts.ts';

/** A row begins with its largest share of any resource, and that share's fourth power. Then come its amounts. */
const [SHARE, FOURTH, AMOUNTS] = [0, 1, 2];
/** Powers are whole multiples of its inverse, so that a sum of them is exact and does not depend on their order. */
const SCALE = 2 ** 40;
const ROOT_OF_SCALE = 2 ** 10;
const SPARE_ROWS = 2;

export class Claims {
  /** For each row, the node that it is about. Once a row's share is zero it may serve for another. */
  readonly #from: Node[] = [];
  readonly #perGrain: Float64Array;
  readonly #width: number;
  #table: Float64Array;

  constructor(perGrain: Float64Array, rows: number) {
    this.#perGrain = perGrain;
    this.#width = AMOUNTS + perGrain.length;
    this.#table = new Float64Array((rows + SPARE_ROWS) * this.#width);
  }

  /** Adds to the claim of a node, or takes from it. */
  add(node: Node, amounts: Float64Array, sign: number) {
    const start = this.#rowOf(node) * this.#width;
    const table = this.#table;
    let share = 0;
    for (let i = 0; i < amounts.length; i++) {
      const amount = get(table, start + AMOUNTS + i) + sign * get(amounts, i);
      table[start + AMOUNTS + i] = amount;
      // A claim on a resource that the node lacks has no share, and must not pass for spent.
      if (amount > 0) share = Math.max(share, amount * get(this.#perGrain, i), Number.MIN_VALUE);
    }
    table[start + SHARE] = share;
    table[start + FOURTH] = Math.floor(share * share * share * share * SCALE);
  }

  largestShare(): number {
    return this.#largest(SHARE);
  }

  reserve(resource: number): number {
    return this.#largest(AMOUNTS + resource);
  }

  /** The shares' 4-norm. */
  norm(): number {
    const table = this.#table;
    const width = this.#width;
    let sum = 0;
    for (let at = FOURTH, end = this.#from.length * width; at < end; at += width) sum += get(table, at);
    return Math.sqrt(Math.sqrt(sum)) / ROOT_OF_SCALE;
  }

  #largest(column: number): number {
    const table = this.#table;
    const width = this.#width;
    let largest = 0;
    for (let at = column, end = this.#from.length * width; at < end; at += width)
      if (get(table, at) > largest) largest = get(table, at);
    return largest;
  }

  #rowOf(node: Node): number {
    const from = this.#from;
    for (let row = 0; row < from.length; row++) if (from[row] === node) return row;
    let row = 0;
    while (row < from.length && get(this.#table, row * this.#width + SHARE) > 0) row++;
    from[row] = node;
    if (from.length * this.#width > this.#table.length) {
      const larger = new Float64Array(2 * this.#table.length);
      larger.set(this.#table);
      this.#table = larger;
    }
    return row;
  }
}
