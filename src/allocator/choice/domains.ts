import type { Cluster } from '../../cluster/cluster.ts';
import type { Node, Zone } from '../../cluster/node.ts';
import { domainOf } from './tally.ts';

interface ByLabel {
  nodes: Map<string, Set<Node>>;
  domainOf: Map<Node, string>;
  byZone: Map<Zone, Set<string>>;
}

/** The nodes of each domain, for the labels that someone has asked about. */
export class Domains {
  readonly #cluster: Cluster;
  readonly #labels = new Map<string, ByLabel>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  count(label: string): number {
    if (label === 'node') return this.#cluster.nodes.size;
    return label === 'zone' ? this.#cluster.zones.size : this.#by(label).nodes.size;
  }

  /** The zones that have a node that is up. */
  liveZones(): Zone[] {
    return [...this.#cluster.zones.values()].filter(({ down, nodes }) => down < nodes.size);
  }

  /** No more domains than this could take a replica. */
  mostUsable(label: string): number {
    return label === 'zone' ? this.liveZones().length : this.count(label);
  }

  /** Changes when `mostUsable` or `liveZones` does. */
  stamp(label: string): string {
    return label === 'zone'
      ? this.liveZones()
          .map(({ name }) => name)
          .join('\0')
      : String(this.count(label));
  }

  nodes(label: string, domain: string): ReadonlySet<Node> | Node[] {
    if (label === 'node') return [this.#cluster.nodes.get(domain)].filter((node) => node !== undefined);
    return (label === 'zone' ? this.#cluster.zones.get(domain)?.nodes : this.#by(label).nodes.get(domain)) ?? [];
  }

  /** The nodes of some domains; nothing if they are more than `most`. */
  nodesOfAll(label: string, domains: string[], most = Number.POSITIVE_INFINITY): Node[] | undefined {
    const all: Node[] = [];
    for (const domain of domains) {
      const nodes = this.nodes(label, domain);
      if (all.length + ('size' in nodes ? nodes.size : nodes.length) > most) return undefined;
      for (const node of nodes) all.push(node);
    }
    return all;
  }

  /** The domains that reach into a zone. */
  within(zone: Zone, label: string): Set<string> {
    const { byZone } = this.#by(label);
    const domains = byZone.get(zone) ?? new Set([...zone.nodes].map((node) => domainOf(node, label)));
    byZone.set(zone, domains);
    return domains;
  }

  /** A node joined, changed its labels or was removed. */
  update(node: Node) {
    for (const [label, index] of this.#labels) this.#file(node, label, index);
  }

  #by(label: string): ByLabel {
    const known = this.#labels.get(label);
    if (known) return known;
    const index = { nodes: new Map(), domainOf: new Map(), byZone: new Map() };
    for (const node of this.#cluster.nodes.values()) this.#file(node, label, index);
    this.#labels.set(label, index);
    return index;
  }

  #file(node: Node, label: string, index: ByLabel) {
    if (index.byZone.size > 0) index.byZone.clear();
    const before = index.domainOf.get(node);
    if (before !== undefined) {
      const others = index.nodes.get(before);
      others?.delete(node);
      if (others?.size === 0) index.nodes.delete(before);
      index.domainOf.delete(node);
    }
    if (!this.#cluster.has(node)) return;
    const domain = domainOf(node, label);
    index.domainOf.set(node, domain);
    index.nodes.set(domain, (index.nodes.get(domain) ?? new Set()).add(node));
  }
}
