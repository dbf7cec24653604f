import type { Node, Zone } from '../../cluster/node.ts';
import { at, NOTHING, type Vector } from '../../cluster/size.ts';
import type { NodeIndex } from './node-index.ts';

const SPLIT = 2 ** 26;

/** Sums by resource that stay exact past 2^53, as a fleet's disk in bytes does, so the order of adding cannot show. */
class Totals {
  readonly #high: number[] = [];
  readonly #low: number[] = [];

  add(vector: Vector, sign: 1 | -1) {
    for (let resource = 0; resource < vector.length; resource++) {
      const high = Math.floor(at(vector, resource) / SPLIT);
      this.#high[resource] = at(this.#high, resource) + sign * high;
      this.#low[resource] = at(this.#low, resource) + sign * (at(vector, resource) - high * SPLIT);
    }
  }

  get length() {
    return this.#high.length;
  }

  of(resource: number): number {
    return at(this.#high, resource) * SPLIT + at(this.#low, resource);
  }
}

interface Sums {
  used: Totals;
  limit: Totals;
}

/** How full each zone is, counting the open nodes that pass a test. */
export class ZoneLoads {
  readonly #index: NodeIndex;
  readonly #counts: (node: Node) => boolean;
  readonly #zones = new Map<string, Sums>();
  readonly #entered = new Map<Node, { sums: Sums; used: Vector; limit: Vector }>();
  #cursor = -1;

  constructor(index: NodeIndex, counts: (node: Node) => boolean) {
    this.#index = index;
    this.#counts = counts;
  }

  /** The largest used share among the zone's resources, if it took `more`. */
  fill(zone: Zone, more: Vector = NOTHING): number {
    if (this.#cursor !== this.#index.loads.end) this.#refresh();
    const sums = this.#zones.get(zone.name);
    let fill = 0;
    for (let resource = 0; sums && resource < sums.limit.length; resource++) {
      const limit = sums.limit.of(resource);
      if (limit > 0) fill = Math.max(fill, (sums.used.of(resource) + at(more, resource)) / limit);
    }
    return fill;
  }

  #refresh() {
    const { loads, cluster } = this.#index;
    const changed = loads.since(this.#cursor, cluster.nodes.size);
    if (!changed) {
      this.#zones.clear();
      this.#entered.clear();
    }
    for (const node of changed ?? cluster.nodes.values()) this.#enter(node);
    this.#cursor = loads.cursor();
  }

  #enter(node: Node) {
    const before = this.#entered.get(node);
    before?.sums.used.add(before.used, -1);
    before?.sums.limit.add(before.limit, -1);
    if (!node.open || !this.#index.cluster.has(node) || !this.#counts(node)) return void this.#entered.delete(node);
    const sums = this.#zones.get(node.zone.name) ?? { used: new Totals(), limit: new Totals() };
    this.#zones.set(node.zone.name, sums);
    sums.used.add(node.used, 1);
    sums.limit.add(node.limit, 1);
    this.#entered.set(node, { sums, used: node.used.slice(), limit: node.limit });
  }
}
