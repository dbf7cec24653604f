import type { Node } from '../../cluster/node.ts';
import { fitsIn, smallest, type Vector } from '../../cluster/size.ts';
import type { Case } from '../case.ts';
import type { NodeIndex } from '../choice/node-index.ts';
import { domainOf } from '../choice/tally.ts';
import type { RuleSet } from '../rules/rulebook.ts';

/** A wish for a node with so much room. */
export interface Wish {
  rules: RuleSet;
  grains: Vector;
  /** Only a node of this zone will do. */
  zone?: string;
  /** Only a node of this domain will do: a label, and its value. */
  within?: [string, string];
  /** Only one that has settled will do. */
  settled?: boolean;
  /** Room that could be made for this priority counts. */
  priority?: number;
  /** Asked only of nodes that meet the above. */
  suits(node: Node): boolean;
}

/** Wishes that are alike enough for one look at a node to dismiss them all. */
class Shelf {
  readonly sample: Wish;
  readonly wishes = new Map<Case, Wish[]>();
  readonly #remove: () => void;
  /** No wish here is for less. */
  least: Vector;

  constructor(sample: Wish, remove: () => void) {
    this.sample = sample;
    this.least = sample.grains;
    this.#remove = remove;
  }

  delete(subject: Case) {
    if (this.wishes.delete(subject) && this.wishes.size === 0) this.#remove();
  }
}

/** Workloads that wait for room, filed by size, so that room which is too small for them costs them nothing. */
export class Shelves {
  readonly #index: NodeIndex;
  /** By label, by domain of that label, and by likeness. Wishes for any node are in the domain of no label. */
  readonly #filed = new Map<string, Map<string, Map<string, Shelf>>>();

  constructor(index: NodeIndex) {
    this.#index = index;
  }

  add(subject: Case, wish: Wish) {
    const { zone, rules, settled, priority, grains } = wish;
    const [label, domain] = wish.within ?? (zone === undefined ? ['', ''] : ['zone', zone]);
    const domains = this.#filed.get(label) ?? new Map<string, Map<string, Shelf>>();
    const shelves = domains.get(domain) ?? new Map<string, Shelf>();
    const magnitudes = grains.map((amount) => Math.ceil(Math.log2(amount + 1)));
    const key = `${settled} ${priority} ${magnitudes} ${rules.signature}\0${zone ?? ''}`;
    const remove = () => {
      shelves.delete(key);
      if (shelves.size === 0) domains.delete(domain);
      if (domains.size === 0) this.#filed.delete(label);
    };
    const shelf = shelves.get(key) ?? new Shelf(wish, remove);
    this.#filed.set(label, domains.set(domain, shelves.set(key, shelf)));
    shelf.least = smallest(shelf.least, grains);
    shelf.wishes.set(subject, [...(shelf.wishes.get(subject) ?? []), wish]);
    subject.watching.push(shelf);
  }

  get isEmpty(): boolean {
    return this.#filed.size === 0;
  }

  *all(): Generator<Case> {
    for (const domains of this.#filed.values())
      for (const shelves of domains.values()) for (const shelf of shelves.values()) yield* shelf.wishes.keys();
  }

  /** Wakes those whose wish an open node could meet. `roomFor` gives its room for a priority. */
  offer(node: Node, roomFor: (priority: number) => Vector | undefined, wake: (subject: Case) => void) {
    const index = this.#index;
    for (const [label, domains] of this.#filed) {
      for (const { sample, least, wishes } of domains.get(domainOf(node, label))?.values() ?? []) {
        if ((sample.zone ?? node.zone.name) !== node.zone.name) continue;
        if (sample.settled && index.settlesAt(node) > index.cluster.now) continue;
        const room = roomFor(sample.priority ?? 0);
        if (!room || !fitsIn(least, room) || !index.view(sample.rules).leaves.has(node)) continue;
        for (const [subject, own] of wishes)
          if (own.some((wish) => fitsIn(wish.grains, room) && wish.suits(node))) wake(subject);
      }
    }
  }
}
