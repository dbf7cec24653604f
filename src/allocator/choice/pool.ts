import type { Node, Zone } from '../../cluster/node.ts';
import { at, type Vector } from '../../cluster/size.ts';

/** A node's place in a pool, with the figures by which it is ordered there. */
export interface Leaf {
  readonly node: Node;
  readonly pool: Pool;
  readonly slot: number;
  /** Replicas of the one workload that the pool serves, if it serves only one. */
  own: number;
  load: number;
  replicas: number;
}

/** Whom a node is open to, apart from the owners of what it holds. */
export const OPEN_TO = { nobody: 0, sharers: 1, anybody: 2 };

/** What a search asks of a branch. */
export interface Demand {
  grains: Vector;
  settledBy: number;
  openTo: number;
}

const opennessOf = ({ exclusives, copies, holds }: Node) =>
  exclusives > 0 ? OPEN_TO.nobody : copies.size + holds.length > 0 ? OPEN_TO.sharers : OPEN_TO.anybody;

/** A branch has so many figures besides its room. */
const OTHER_FIGURES = 2;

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
 * `b` has the halves `2b` and `2b + 1`. Each knows its best open node, the most room that any of its nodes has in
 * each resource, and when the first of them settles; so a search can pass over it in one look.
 */
export class Pool {
  zone: Zone;
  /** Which of the fixed `prefer` rules hold here. */
  readonly preferred: boolean[];
  /** The sum of the fixed scores. */
  readonly score: number;
  readonly leaves = new Map<Node, Leaf>();
  readonly #resources: number;
  readonly #width: number;
  #slots = 1;
  #vacant = [0];
  #best: (Leaf | undefined)[] = [undefined, undefined];
  /** For each branch: its room in each resource, its negated time of settling, and its openness. Larger is better in all. */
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

  add(node: Node): Leaf {
    const slot = this.#vacant.pop() ?? this.#grow();
    const leaf = { node, pool: this, slot, own: 0, load: 0, replicas: 0 };
    // A zone that was emptied and filled again is another object of the same name.
    this.zone = node.zone;
    this.leaves.set(node, leaf);
    return leaf;
  }

  remove(leaf: Leaf) {
    this.write(leaf, undefined);
    this.replay(leaf);
    this.leaves.delete(leaf.node);
    this.#vacant.push(leaf.slot);
  }

  /** Enters a node's figures; without `settlesAt` it is closed. `replay` or `replayAll` must follow. */
  write(leaf: Leaf, settlesAt: number | undefined) {
    const branch = this.#slots + leaf.slot;
    const start = branch * this.#width;
    this.#best[branch] = settlesAt === undefined ? undefined : leaf;
    if (settlesAt === undefined) return void this.#most.fill(Number.NEGATIVE_INFINITY, start, start + this.#width);
    for (let resource = 0; resource < this.#resources; resource++)
      this.#most[start + resource] = leaf.node.free(resource);
    this.#most[start + this.#resources] = -settlesAt;
    this.#most[start + this.#resources + 1] = opennessOf(leaf.node);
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
