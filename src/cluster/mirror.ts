// A copy of a live cluster to try things on. It notes what either of the two touches, and copies only that again, so a
// trial costs what has changed and not the cluster's size.
import type { Identified } from '../contract/envelope.ts';
import { dropCopy, dropHold } from './accounts.ts';
import { Cluster, type Observer } from './cluster.ts';
import { close } from './fold/closing.ts';
import { remove } from './fold/nodes.ts';
import type { Node } from './node.ts';
import type { Copy } from './replica.ts';
import { Seen } from './seen.ts';
import { restore, snapshot } from './snapshot.ts';
import type { Workload } from './workload.ts';

const SLACK = 1000;

/** Remembers a trial's events on top of the original's, which are too many to copy. */
class SeenOver extends Seen {
  readonly #under: Seen;

  constructor(under: Seen) {
    super();
    this.#under = under;
    this.horizon = under.horizon;
  }

  override digestOf(event: Identified) {
    return super.digestOf(event) ?? this.#under.digestOf(event);
  }

  override latestLike(event: Identified) {
    return super.latestLike(event) ?? this.#under.latestLike(event);
  }
}

function named<T>(names: Set<string>, all: Map<string, T>): Map<string, T> {
  const found = new Map<string, T>();
  for (const name of names) {
    const one = all.get(name);
    if (one) found.set(name, one);
  }
  return found;
}

function erase(cluster: Cluster, workload: Workload) {
  for (const hold of workload.holds) dropHold(cluster, hold);
  for (const copy of workload.copies) dropCopy(cluster, copy);
  for (const node of workload.scores?.keys() ?? []) node.scoredBy.delete(workload);
  workload.deployed = false;
  cluster.workloads.delete(workload.name);
  cluster.touchWorkload(workload);
}

export class Mirror implements Observer {
  readonly original: Cluster;
  readonly image: Cluster;
  readonly #nodes: Set<string>;
  readonly #workloads: Set<string>;
  #isAttached = true;

  constructor(original: Cluster) {
    this.original = original;
    this.image = new Cluster(original.name);
    this.#nodes = new Set(original.nodes.keys());
    this.#workloads = new Set(original.workloads.keys());
    for (const cluster of [original, this.image]) cluster.observers = [...cluster.observers, this];
  }

  /** If not, make a new one. Vectors are indexed by resource, so the two must number them alike. */
  get isUsable(): boolean {
    const hearsBoth = this.#isAttached && this.image.observers.includes(this);
    return hearsBoth && this.image.resources.all.every((name, i) => name === this.original.resources.all[i]);
  }

  node({ name }: Node) {
    if (this.#nodes.add(name).size > 2 * this.original.nodes.size + SLACK) this.detach();
  }

  workload({ name }: Workload) {
    if (this.#workloads.add(name).size > 2 * this.original.workloads.size + SLACK) this.detach();
  }

  copy({ workload }: Copy) {
    this.workload(workload);
  }

  detach() {
    this.#isAttached = false;
    this.original.observers = this.original.observers.filter((observer) => observer !== this);
  }

  /** Makes the image equal to the original. Its observers hear of it as things that went and things that came. */
  refresh() {
    const { original, image } = this;
    this.#noteWhatHangsOnThem();
    const [nodes, workloads] = [new Set(this.#nodes), new Set(this.#workloads)];
    for (const command of image.commands.values()) close(image, command, 'failed');
    for (const workload of named(workloads, image.workloads).values()) erase(image, workload);
    for (const node of named(nodes, image.nodes).values()) remove(image, node);

    const part = { nodes: named(nodes, original.nodes), workloads: named(workloads, original.workloads) };
    restore(snapshot(Object.assign(new Cluster(original.name), original, part, { seen: new Seen() })), image);
    // A snapshot leaves out what is not set.
    for (const [field, value] of Object.entries(original)) if (value === undefined) Reflect.set(image, field, value);
    for (const zone of image.zones.values()) zone.declaredLost = original.zone(zone.name).declaredLost;
    // An allocator looks at everything again when the policy is another object.
    const { policy, spares } = original;
    Object.assign(image, { policy, spares, seen: new SeenOver(original.seen), voided: [] });

    for (const node of named(nodes, image.nodes).values()) image.touchNode(node, 'facts');
    for (const workload of named(workloads, image.workloads).values()) image.touchWorkload(workload);
    for (const command of image.commands.values()) image.touchCommand(command, 'open');
    image.touchPolicy();
    this.#nodes.clear();
    this.#workloads.clear();
  }

  /** A node is replaced whole, and so is whatever points at it. Open commands are all replaced, to keep their order. */
  #noteWhatHangsOnThem() {
    for (const { commands, nodes } of [this.original, this.image]) {
      for (const { copy } of commands.values()) if (copy) this.copy(copy);
      for (const node of named(this.#nodes, nodes).values()) {
        for (const { workload } of [...node.copies, ...node.holds]) this.workload(workload);
        for (const workload of node.scoredBy) this.workload(workload);
      }
    }
  }
}
