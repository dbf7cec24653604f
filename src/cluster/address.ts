import type { EventData } from '../contract/events.ts';
import type { Labels } from '../contract/fields.ts';

/** Where a node said that it was when it joined. A node that joins again gets another, so one is safe to keep. */
export class Address {
  readonly #node: string;
  readonly #zone: string;
  /** The node's own, with `node` and `zone`. */
  readonly labels: ReadonlyMap<string, Labels[string]>;

  constructor({ node, zone, labels }: EventData<'node.joined'>) {
    this.#node = node;
    this.#zone = zone;
    this.labels = new Map(Object.entries(labels)).set('node', node).set('zone', zone);
  }

  /** The value that names its domain under a label. Nodes that lack the label have none. */
  domain(label: string): string | undefined {
    if (label === 'node') return this.#node;
    return label === 'zone' ? this.#zone : this.labels.get(label)?.toString();
  }
}
