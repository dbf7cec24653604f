import type { Node, Zone } from '../../cluster/node.ts';
import { at, type Vector } from '../../cluster/size.ts';
import { OTHER_FIGURES, type Reading } from './readings.ts';

/** A node's place in a pool, with the figures by which it is ordered there. */
export interface Leaf {
  readonly node: Node;
  readonly reading: Reading;
  readonly pool: Pool;
  readonly slot: number;
  /** Replicas of the one workload that the pool serves, if it serves only one. */
  own: number;
  load: number;
  replicas: number;
}

/** What a search asks of a branch. */
export interface Demand {
  grains: Vector;
  settledBy: number;
  openTo: number;
}

const precedes = (a: Leaf, b: Leaf) =>
  a.own !== b.own
    ? a.own < b.own
    : a.load !== b.load
      ? a.load < b.load
      : a.replicas !== b.replicas
        ? a.replicas < b.replicas
        : a.node.name < b.node.name;

/**
 * Nodes of one zone that a workload's fixed rules rate alike, in a tournament tree. Branch 1 is the root, and branch
 * `b` has the halves `2b` and `2b + 1`. Each knows its best open node, and the most of each figure in its nodes'
 * readings; so a search can pass over it in one look.
 */
export class Pool {
  zone: Zone;
  /** Which of the fixed `prefer` rules hold here. */
  readonly preferred: boolean[];
  /** The sum of the fixed scores. */
  readonly score: number;
  /** How many nodes it has. */
  size = 0;
  readonly #resources: number;
  readonly #width: number;
  #slots = 1;
  #vacant = [0];
  #best: (Leaf | undefined)[] = [undefined, undefined];
  #most: Float64Array;
  /** The branches whose match is to be played again. */
  #stale: number[] = [];
  #isStale = new Uint8Array(1);

  constructor(zone: Zone, preferred: boolean[], score: number, resources: number) {
    this.zone = zone;
    this.preferred = preferred;
    this.score = score;
    this.#resources = resources;
    this.#width = resources + OTHER_FIGURES;
    this.#most = new Float64Array(2 * this.#width).fill(Number.NEGATIVE_INFINITY);
  }

  best(branch: number): Leaf | undefined {
    return this.#best[branch];
  }

  branchOf({ slot }: Leaf): number {
    return this.#slots + slot;
  }

  isLeaf(branch: number): boolean {
    return branch >= this.#slots;
  }

  room(branch: number, resource: number): number {
    return this.#most[branch * this.#width + resource] ?? 0;
  }

  /** False only if none of its nodes meets the demand. */
  mightTake(branch: number, { grains: wanted, settledBy, openTo }: Demand): boolean {
    for (let resource = 0; resource < wanted.length; resource++) {
      const grains = at(wanted, resource);
      if (grains > 0 && grains > this.room(branch, resource)) return false;
    }
    return -this.room(branch, this.#resources) <= settledBy && this.room(branch, this.#resources + 1) >= openTo;
  }

  add(node: Node, reading: Reading): Leaf {
    const slot = this.#vacant.pop() ?? this.#grow();
    const leaf = { node, reading, pool: this, slot, own: 0, load: 0, replicas: 0 };
    // A zone that was emptied and filled again is another object of the same name.
    this.zone = node.zone;
    this.size++;
    return leaf;
  }

  remove(leaf: Leaf) {
    const branch = this.branchOf(leaf);
    this.#best[branch] = undefined;
    this.#most.fill(Number.NEGATIVE_INFINITY, branch * this.#width, (branch + 1) * this.#width);
    this.#markAbove(branch);
    this.size--;
    this.#vacant.push(leaf.slot);
  }

  /** Enters a node's reading. `replay` must follow, as it must after `remove`. */
  write(leaf: Leaf) {
    const { load, replicas, most } = leaf.reading;
    const branch = this.branchOf(leaf);
    leaf.load = load;
    leaf.replicas = replicas;
    this.#best[branch] = most[0] === Number.NEGATIVE_INFINITY ? undefined : leaf;
    for (let i = 0; i < this.#width; i++) this.#most[branch * this.#width + i] = at(most, i);
    this.#markAbove(branch);
  }

  /** Plays again the matches above the leaves that were written, each once, from the bottom up. */
  replay() {
    const stale = this.#stale;
    for (let i = 0; i < stale.length; i++) {
      const branch = stale[i] ?? 0;
      this.#isStale[branch] = 0;
      this.#play(branch);
      this.#markAbove(branch);
    }
    stale.length = 0;
  }

  #markAbove(branch: number) {
    const above = branch >> 1;
    if (above === 0 || this.#isStale[above] === 1) return;
    this.#isStale[above] = 1;
    this.#stale.push(above);
  }

  #play(branch: number) {
    const left = this.#best[2 * branch];
    const right = this.#best[2 * branch + 1];
    this.#best[branch] = left && (!right || precedes(left, right)) ? left : right;
    const most = this.#most;
    const width = this.#width;
    for (let to = branch * width, from = 2 * to, end = to + width; to < end; to++, from++)
      most[to] = Math.max(most[from] ?? 0, most[from + width] ?? 0);
  }

  /** Doubles the slots, and gives the first new one. */
  #grow(): number {
    const [slots, width] = [this.#slots, this.#width];
    const most = new Float64Array(4 * slots * width).fill(Number.NEGATIVE_INFINITY);
    most.set(this.#most.subarray(slots * width), 2 * slots * width);
    const empty = (length: number) => new Array<Leaf | undefined>(length).fill(undefined);
    this.#best = empty(2 * slots).concat(this.#best.slice(slots), empty(slots));
    this.#most = most;
    this.#slots = 2 * slots;
    for (let slot = 2 * slots - 1; slot > slots; slot--) this.#vacant.push(slot);
    this.#stale = [];
    this.#isStale = new Uint8Array(2 * slots);
    for (let branch = 2 * slots - 1; branch > 0; branch--) this.#play(branch);
    return slots;
  }
}
