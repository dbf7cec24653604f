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
    const branch = this.#slots + leaf.slot;
    this.#best[branch] = undefined;
    this.#most.fill(Number.NEGATIVE_INFINITY, branch * this.#width, (branch + 1) * this.#width);
    this.replay(leaf);
    this.size--;
    this.#vacant.push(leaf.slot);
  }

  /** Enters a node's reading. `replay` or `replayAll` must follow. */
  write(leaf: Leaf) {
    const { load, replicas, most } = leaf.reading;
    const branch = this.#slots + leaf.slot;
    leaf.load = load;
    leaf.replicas = replicas;
    this.#best[branch] = most[0] === Number.NEGATIVE_INFINITY ? undefined : leaf;
    for (let i = 0; i < this.#width; i++) this.#most[branch * this.#width + i] = at(most, i);
  }

  /** Plays a leaf's matches again, as far up as they change anything. */
  replay(leaf: Leaf) {
    for (let branch = (this.#slots + leaf.slot) >> 1; branch > 0; branch >>= 1) {
      const before = this.#best[branch];
      const roomChanged = this.#play(branch);
      if (!roomChanged && before === this.#best[branch] && before !== leaf) return;
    }
  }

  replayAll() {
    for (let branch = this.#slots - 1; branch > 0; branch--) this.#play(branch);
  }

  #play(branch: number): boolean {
    const left = this.#best[2 * branch];
    const right = this.#best[2 * branch + 1];
    this.#best[branch] = left && (!right || precedes(left, right)) ? left : right;
    const most = this.#most;
    const width = this.#width;
    let changed = false;
    for (let to = branch * width, from = 2 * to, end = to + width; to < end; to++, from++) {
      const larger = Math.max(most[from] ?? 0, most[from + width] ?? 0);
      changed ||= most[to] !== larger;
      most[to] = larger;
    }
    return changed;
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
    this.replayAll();
    return slots;
  }
}
