import type { Address } from '../../cluster/address.ts';
import type { Node } from '../../cluster/node.ts';
import { Counts } from './counts.ts';

/** The nodes that lack a label form one domain of their own. */
export const domainOf = (place: Node | Address, label: string) => place.domain(label) ?? '';

/** How many of a workload's replicas each domain holds. Counts for a label are made when first asked for. */
export class Tally {
  #added: Address[];
  /** The tally that it began from, and what was taken away since. */
  #under: Tally | undefined;
  #removed: Address[] = [];
  #byLabel: { label: string; counts: Counts }[] = [];
  /** Copies that no longer count, but are still on their nodes. */
  lingering: Tally | undefined;

  constructor(nodes: Node[] = [], lingering?: Tally) {
    this.#added = nodes.map(({ address }) => address);
    this.lingering = lingering;
  }

  get total(): number {
    return (this.#under?.total ?? 0) + this.#added.length - this.#removed.length;
  }

  by(label: string): Counts {
    for (const known of this.#byLabel) if (known.label === label) return known.counts;
    const counts = new Counts(this.#under?.by(label));
    for (const address of this.#added) counts.change(domainOf(address, label), 1);
    for (const address of this.#removed) counts.change(domainOf(address, label), -1);
    this.#byLabel.push({ label, counts });
    return counts;
  }

  count(label: string, node: Node): number {
    return this.total === 0 ? 0 : this.by(label).get(domainOf(node, label));
  }

  add({ address }: Node) {
    this.#added.push(address);
    this.#change(address, 1);
  }

  remove({ address }: Node) {
    this.#removed.push(address);
    this.#change(address, -1);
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
    const copy = new Tally([], this.lingering?.copy());
    copy.#added = [...this.#added];
    copy.#under = this.#under;
    copy.#removed = [...this.#removed];
    return copy;
  }

  /**
   * A tally that begins from this one, which must not change any more, at the cost of the difference alone. It leaves
   * out some by their place in the order of adding, since their nodes may be in other domains by now.
   */
  without(places: number[]): Tally {
    const rest = new Tally();
    rest.#under = this;
    rest.#removed = places.map((place) => this.#added[place]).filter((address) => address !== undefined);
    return rest;
  }

  #change(address: Address, by: number) {
    for (const { label, counts } of this.#byLabel) counts.change(domainOf(address, label), by);
  }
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
    const count = this.tally.by(label).get(domain);
    return this.#without && domainOf(this.#without, label) === domain ? count - 1 : count;
  }

  lingering(node: Node): number {
    return this.tally.lingering?.count('node', node) ?? 0;
  }

  /** The copies on a node, whether they count or linger. */
  present(node: Node): number {
    return this.count('node', node) + this.lingering(node);
  }

  /** How many domains hold one. */
  domains(label: string): number {
    return this.tally.by(label).size - Number(this.#without !== undefined && this.count(label, this.#without) === 0);
  }

  /** The count in the emptiest of those. */
  least(label: string): number {
    let least = 0;
    this.#held(label).each((count) => {
      if (least === 0 || count < least) least = count;
    });
    return least;
  }

  /** The domain that holds the most; on a tie, the first by name. */
  fullest(label: string): string | undefined {
    let [best, most] = ['', 0];
    this.#held(label).each((count, domain) => {
      if (count > most || (count === most && domain < best)) [best, most] = [domain, count];
    });
    return most > 0 ? best : undefined;
  }

  #held(label: string): Counts {
    const counts = this.tally.by(label);
    if (!this.#without) return counts;
    const rest = new Counts(counts);
    rest.change(domainOf(this.#without, label), -1);
    return rest;
  }
}
