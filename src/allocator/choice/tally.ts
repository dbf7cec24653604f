import type { Node } from '../../cluster/node.ts';

/** The nodes that lack a label form one domain of their own. */
export const domainOf = (node: Node, label: string) => node.domain(label) ?? '';

/** How many of a workload's replicas each domain holds. Counts for a label are made when first asked for. */
export class Tally {
  readonly #nodes: Node[];
  #labels: string[] = [];
  #counts: Map<string, number>[] = [];
  /** Copies that no longer count, but are still on their nodes. */
  lingering: Tally | undefined;

  constructor(nodes: Node[] = [], lingering?: Tally) {
    this.#nodes = nodes;
    this.lingering = lingering;
  }

  get total(): number {
    return this.#nodes.length;
  }

  by(label: string): ReadonlyMap<string, number> {
    const known = this.#counts[this.#labels.indexOf(label)];
    if (known) return known;
    const counts = new Map<string, number>();
    for (const node of this.#nodes) change(counts, domainOf(node, label), 1);
    this.#labels.push(label);
    this.#counts.push(counts);
    return counts;
  }

  count(label: string, node: Node): number {
    return this.#nodes.length === 0 ? 0 : (this.by(label).get(domainOf(node, label)) ?? 0);
  }

  add(node: Node) {
    this.#nodes.push(node);
    this.#change(node, 1);
  }

  remove(node: Node) {
    this.#nodes.splice(this.#nodes.lastIndexOf(node), 1);
    this.#change(node, -1);
  }

  /** A replica that counted is on its way out. */
  release(node: Node) {
    this.remove(node);
    this.linger(node);
  }

  linger(node: Node) {
    this.lingering ??= new Tally();
    this.lingering.add(node);
  }

  copy(): Tally {
    return new Tally([...this.#nodes], this.lingering?.copy());
  }

  #change(node: Node, by: number) {
    for (const [i, counts] of this.#counts.entries()) change(counts, domainOf(node, this.#labels[i] ?? ''), by);
  }
}

function change(counts: Map<string, number>, domain: string, by: number) {
  const count = (counts.get(domain) ?? 0) + by;
  if (count === 0) counts.delete(domain);
  else counts.set(domain, count);
}

/** A tally, leaving out the replica that is being replaced. */
export class Census {
  readonly tally: Tally;
  readonly #without: Node | undefined;

  constructor(tally: Tally, without?: Node) {
    this.tally = tally;
    this.#without = without;
  }

  count(label: string, node: Node): number {
    return this.countIn(label, domainOf(node, label));
  }

  countIn(label: string, domain: string): number {
    if (this.tally.total === 0) return 0;
    const count = this.tally.by(label).get(domain) ?? 0;
    return this.#without && domainOf(this.#without, label) === domain ? count - 1 : count;
  }

  lingering(node: Node): number {
    return this.tally.lingering?.count('node', node) ?? 0;
  }

  /** How many domains hold one. */
  domains(label: string): number {
    return this.tally.by(label).size - Number(this.#without !== undefined && this.count(label, this.#without) === 0);
  }

  /** The count in the emptiest of those. */
  least(label: string): number {
    let least = 0;
    for (const [, count] of this.#held(label)) if (least === 0 || count < least) least = count;
    return least;
  }

  /** The domain that holds the most; on a tie, the first by name. */
  fullest(label: string): string | undefined {
    let best: [string, number] | undefined;
    for (const one of this.#held(label))
      if (!best || one[1] > best[1] || (one[1] === best[1] && one[0] < best[0])) best = one;
    return best?.[0];
  }

  #held(label: string): Iterable<[string, number]> {
    const counts = this.tally.by(label);
    if (!this.#without) return counts;
    const rest = new Map(counts);
    change(rest, domainOf(this.#without, label), -1);
    return rest;
  }
}
