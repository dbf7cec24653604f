import type { Node } from '../../cluster/node.ts';
import { ChangeLog } from './change-log.ts';
import type { NodeIndex } from './node-index.ts';

/** Whom a node is open to, apart from the owners of what it holds. */
export const OPEN_TO = { nobody: 0, sharers: 1, anybody: 2 };

/** What the pools know of a node. */
export interface Reading {
  load: number;
  replicas: number;
  /** Its room in each resource, its negated time of settling, and whom it is open to. All are -Infinity if it is closed. */
  readonly most: number[];
}

/** How many of `most` are not room. */
export const OTHER_FIGURES = 2;

const opennessOf = ({ exclusives, copies, holds }: Node) =>
  exclusives > 0 ? OPEN_TO.nobody : copies.size + holds.length > 0 ? OPEN_TO.sharers : OPEN_TO.anybody;

/** Reads each changed node once for all the views, and passes on only the changes that show in a reading. */
export class Readings {
  readonly changes = new ChangeLog();
  readonly #index: NodeIndex;
  readonly #known = new Map<Node, Reading>();
  #loadCursor = -1;
  #factsCursor = -1;
  #era = -1;

  constructor(index: NodeIndex) {
    this.#index = index;
  }

  /** The same object for as long as the node is there. */
  of(node: Node): Reading {
    let reading = this.#known.get(node);
    if (!reading) {
      reading = { load: 0, replicas: 0, most: [] };
      this.#known.set(node, reading);
    }
    return reading;
  }

  refresh() {
    const { loads, facts, era, cluster } = this.#index;
    if (this.#loadCursor === loads.end && this.#era === era) return;
    // Under first fit, one node's coming or going changes the rank of all in its zone.
    const isReranked = this.#factsCursor !== facts.end && cluster.policy.firstFit > 0;
    const changed = this.#era === era && !isReranked ? loads.since(this.#loadCursor, cluster.nodes.size) : undefined;
    if (this.#factsCursor !== facts.end)
      for (const node of changed ?? this.#known.keys()) if (!cluster.has(node)) this.#known.delete(node);
    for (const node of changed ?? cluster.nodes.values())
      if (cluster.has(node) && this.#read(node)) this.changes.add(node, cluster.nodes.size + 64);
    this.#loadCursor = loads.cursor();
    this.#factsCursor = facts.cursor();
    this.#era = era;
  }

  /** Says whether anything differs. */
  #read(node: Node): boolean {
    const index = this.#index;
    const reading = this.of(node);
    const resources = index.cluster.resources.all.length;
    const isOpen = node.open && !index.spares.has(node);
    const load = index.loadOf(node);
    let differs = load !== reading.load || node.copies.size !== reading.replicas;
    reading.load = load;
    reading.replicas = node.copies.size;
    for (let i = 0; i < resources + OTHER_FIGURES; i++) {
      const open = i < resources ? node.free(i) : i === resources ? -index.settlesAt(node) : opennessOf(node);
      const figure = isOpen ? open : Number.NEGATIVE_INFINITY;
      differs ||= reading.most[i] !== figure;
      reading.most[i] = figure;
    }
    return differs;
  }
}
