// An upper bound on the room that could be made on each node, so that a replica for which none can be costs little.
import type { Observer } from '../../cluster/cluster.ts';
import type { Node } from '../../cluster/node.ts';
import type { Copy } from '../../cluster/replica.ts';
import { fitsIn, largest, NOTHING, plus, same, type Vector } from '../../cluster/size.ts';
import type { Case } from '../case.ts';
import type { NodeIndex } from './node-index.ts';
import { freeOn } from './room.ts';

/** Its room comes free when a command that is under way is answered. */
export const isDeparting = (copy: Copy) => copy.busy && (copy.movingAway || copy.state === 'stopping');

function isDisplaceable(copy: Copy): boolean {
  const { spec, deployed, fault } = copy.workload;
  return (
    !spec.stateful &&
    deployed &&
    !spec.frozen &&
    !fault &&
    copy.serving &&
    copy.role === 'standby' &&
    !copy.busy &&
    !copy.heir
  );
}

export const isMovable = (copy: Copy) =>
  isDisplaceable(copy) && !copy.workload.spec.once && copy.workload.spec.replicas !== 'all';
export const isPreemptible = (copy: Copy, priority: number) =>
  copy.workload.spec.priority < priority && isDisplaceable(copy);

interface Bounds {
  nodes: Map<Node, Vector | undefined>;
  /** The largest of all, while no node changes. */
  most: Vector | undefined;
}

export class Reach implements Observer {
  readonly #index: NodeIndex;
  readonly #byPriority = new Map<number, Bounds>();
  #assumed: Vector = NOTHING;
  #lowestPriority = Number.POSITIVE_INFINITY;

  constructor(index: NodeIndex) {
    this.#index = index;
  }

  node(node: Node) {
    this.load(node);
  }

  load(node: Node) {
    if (this.#byPriority.size === 0) return;
    for (const bounds of this.#byPriority.values()) {
      bounds.nodes.delete(node);
      bounds.most = undefined;
    }
  }

  policy() {
    this.#byPriority.clear();
  }

  /** Whether this is the first stateless workload of so low a priority. */
  notePriority({ spec }: Case): boolean {
    if (spec.stateful || spec.priority >= this.#lowestPriority) return false;
    this.#lowestPriority = spec.priority;
    return true;
  }

  /** False only if no workload is of a lower priority. */
  mightPreempt(priority: number): boolean {
    return priority > this.#lowestPriority;
  }

  /** A replica that is larger than this cannot move anywhere. */
  get mostRoom(): Vector {
    return this.#index.mostRoom();
  }

  /** The node's room if every replica went that might; nothing if none might. */
  compute(node: Node, priority: number, mostRoom: Vector): Vector | undefined {
    const mayMove = this.#index.cluster.policy.maxMoves > 0;
    let room = freeOn(node);
    let victims = 0;
    for (const copy of node.copies) {
      const yields =
        isPreemptible(copy, priority) || (mayMove && isMovable(copy) && fitsIn(copy.workload.size.grains, mostRoom));
      if (yields) victims++;
      if (yields || isDeparting(copy)) room = plus(room, copy.charged);
    }
    return victims > 0 ? room : undefined;
  }

  /** The open nodes on which that much room might be made. */
  nodesFor(grains: Vector, priority: number): Node[] {
    const bounds = this.#boundsFor(priority);
    if (bounds.most && !fitsIn(grains, bounds.most)) return [];
    const found: Node[] = [];
    let most = NOTHING;
    for (const node of this.#index.cluster.nodes.values()) {
      if (!node.open) continue;
      if (!bounds.nodes.has(node)) bounds.nodes.set(node, this.compute(node, priority, this.#assumed));
      const room = bounds.nodes.get(node);
      if (!room) continue;
      if (!fitsIn(room, most)) most = largest(most, room);
      if (fitsIn(grains, room)) found.push(node);
    }
    bounds.most = most;
    return found;
  }

  #boundsFor(priority: number): Bounds {
    const { mostRoom } = this;
    if (!same(mostRoom, this.#assumed) || this.#byPriority.size > 16) this.#byPriority.clear();
    this.#assumed = mostRoom;
    const bounds = this.#byPriority.get(priority) ?? { nodes: new Map(), most: undefined };
    this.#byPriority.set(priority, bounds);
    return bounds;
  }
}
