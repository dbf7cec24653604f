// Whenever the allocator finds nothing to do for a workload, it says here what could change that. The workload then
// costs nothing until it does. Waking one needlessly is harmless; failing to would make a live state decide otherwise
// than a loaded one.
import type { Node, Zone } from '../../cluster/node.ts';
import { fitsIn, smallest, type Vector } from '../../cluster/size.ts';
import type { Case } from '../case.ts';
import type { Request } from '../choice/request.ts';
import { freeOn } from '../choice/room.ts';
import type { Context } from '../context.ts';
import { Alarms } from './alarms.ts';
import { Shelves, type Wish } from './shelves.ts';

type Wake = (subject: Case) => void;

/** What became of the nodes since the watches were last checked. */
export interface NodeChanges {
  facts: Set<Node>;
  /** Includes `facts`. */
  statuses: Set<Node>;
  /** Includes `statuses`. */
  eased: Set<Node>;
  /** Includes `eased`. */
  loaded: Set<Node>;
}

/** Lists of cases by key, of which an empty one is dropped. */
class Lists<Key, Value> extends Map<Key, Map<Case, Value>> {
  add(key: Key, subject: Case, merge: (earlier: Value | undefined) => Value) {
    const list = this.get(key) ?? new Map<Case, Value>();
    if (!list.has(subject))
      subject.watching.push({ delete: () => list.delete(subject) && list.size === 0 && this.delete(key) });
    this.set(key, list.set(subject, merge(list.get(subject))));
  }
}

export class Watches {
  readonly #context: Context;
  readonly #alarms = new Alarms<Case>();
  readonly #hopeless = new Alarms<Case>();
  readonly #settling = new Alarms<Node>();
  /** Those that count on a time having come. */
  readonly #passed = new Set<Case>();
  #rungAt = 0;
  readonly #anything = new Set<Case>();
  /** Those of `#anything` to whom a node's settling matters, which is a change only if a timer marks it. */
  readonly #awaitingSettle = new Set<Case>();
  readonly #statuses = new Set<Case>();
  readonly #facts = new Set<Case>();
  readonly #nodes = new Lists<Node, () => boolean>();
  /** By label, with the stamp of its domains at the last look. */
  readonly #domains = new Map<string, { stamp: string; cases: Set<Case> }>();
  readonly #ceilings = new Lists<string, { request: Request; under: string[] }>();
  readonly #free: Shelves;
  readonly #optional: Shelves;
  readonly #makeable: Shelves;
  /** No wish in `#makeable` was found unmeetable with less room than this on the roomiest node. */
  #roomAssumed: Vector | undefined;

  constructor(context: Context) {
    this.#context = context;
    this.#free = new Shelves(context.index);
    this.#optional = new Shelves(context.index);
    this.#makeable = new Shelves(context.index);
  }

  /** Whether a time has come; if not, the alarm is set. `hopeless`: only to retry what keeps failing. */
  hasCome(subject: Case, time: number, hopeless = false): boolean {
    if (time <= this.#context.cluster.now) {
      this.#enter(this.#passed, subject);
      return true;
    }
    const alarms = hopeless ? this.#hopeless : this.#alarms;
    alarms.set(subject, time);
    if (subject.watching.at(-1) !== alarms) subject.watching.push(alarms);
    return false;
  }

  /** Any change to any node, or to what workloads say of each other; with `settling`, also that one has settled. */
  anything(subject: Case, settling = false) {
    this.#enter(this.#anything, subject);
    if (settling) this.#enter(this.#awaitingSettle, subject);
  }

  /** Any node's joining, leaving, failing, closing or opening. */
  statuses(subject: Case) {
    this.#enter(this.#statuses, subject);
  }

  /** Any node's joining, leaving or changing its labels. */
  facts(subject: Case) {
    this.#enter(this.#facts, subject);
  }

  /** Any change to this node, unless `stillSo` says that it makes no difference. */
  node(subject: Case, node: Node, stillSo = () => false) {
    this.#nodes.add(node, subject, (earlier) => (earlier ? () => earlier() && stillSo() : stillSo));
  }

  /** Whatever wakes another workload. */
  workload(subject: Case, other: Case) {
    other.consulters ??= new Set();
    this.#enter(other.consulters, subject);
  }

  /** A change in the domains of this label that could be used. */
  domains(subject: Case, label: string) {
    const list = this.#domains.get(label) ?? { stamp: this.#context.index.domains.stamp(label), cases: new Set() };
    this.#domains.set(label, list);
    this.#enter(list.cases, subject);
  }

  /** A node that could meet a wish. */
  opening(subject: Case, wish: Wish) {
    if (wish.priority === undefined) return (wish.settled ? this.#optional : this.#free).add(subject, wish);
    const room = this.#context.reach.mostRoom;
    this.#roomAssumed = this.#makeable.isEmpty || !this.#roomAssumed ? room : smallest(this.#roomAssumed, room);
    this.#makeable.add(subject, wish);
  }

  /** A zone's coming under the ceiling for this request, other than those that are under it already. */
  ceiling(request: Request, under: string[]) {
    const { subject, grains, replacing } = request;
    const home = replacing?.serving ? replacing.node.zone.name : '';
    this.#ceilings.add(`${grains} ${subject.rules.replica.signature} ${[home, ...under].join('\0')}`, subject, () => ({
      request,
      under,
    }));
  }

  clear(subject: Case) {
    if (subject.watching.length === 0) return;
    for (const list of subject.watching) list.delete(subject);
    subject.watching = [];
  }

  nextAlarm(hopeless: boolean): number {
    const never = Number.POSITIVE_INFINITY;
    return Math.min(
      this.#alarms.next(),
      hopeless ? this.#hopeless.next() : never,
      this.#optional.isEmpty && this.#awaitingSettle.size === 0 ? never : this.#settling.next(),
    );
  }

  ring(wake: Wake, changes: NodeChanges) {
    const { cluster, index } = this.#context;
    if (cluster.now < this.#rungAt) this.#turnBack(wake, changes);
    this.#rungAt = cluster.now;
    for (const node of changes.statuses) {
      this.#settling.delete(node);
      if (node.open && index.settlesAt(node) > cluster.now) this.#settling.set(node, index.settlesAt(node));
    }
    this.#alarms.ring(cluster.now, wake);
    this.#hopeless.ring(cluster.now, wake);
    this.#settling.ring(cluster.now, (node) => changes.loaded.add(node) && changes.eased.add(node));
  }

  /** Besides a change to a node, that is a workload's beginning or ceasing to speak of others. */
  anythingChanged(wake: Wake) {
    this.#context.deferrals.noteChange();
    for (const subject of this.#anything) wake(subject);
  }

  /** Wakes those whom the changes concern. */
  check(changes: NodeChanges, wake: Wake) {
    const { facts, statuses, eased, loaded } = changes;
    const { index } = this.#context;
    this.anythingChanged(wake);
    for (const subject of statuses.size > 0 ? this.#statuses : []) wake(subject);
    for (const subject of facts.size > 0 ? this.#facts : []) wake(subject);
    for (const [label, list] of statuses.size > 0 ? this.#domains : []) {
      if (list.cases.size > 0 && list.stamp === index.domains.stamp(label)) continue;
      this.#domains.delete(label);
      for (const subject of list.cases) wake(subject);
    }
    for (const node of this.#nodes.size > 0 ? loaded : []) {
      for (const [subject, stillSo] of this.#nodes.get(node) ?? []) if (!stillSo()) wake(subject);
    }
    if (eased.size === 0) return;
    this.#checkCeilings(changes, wake);
    this.#checkOpenings(eased, wake);
  }

  /** Only a mirror's clock goes back, when a plan has run on into the future. */
  #turnBack(wake: Wake, changes: NodeChanges) {
    const { cluster, index } = this.#context;
    for (const subject of [...this.#passed]) wake(subject);
    for (const node of cluster.nodes.values()) {
      const settlesAt = index.settlesAt(node);
      if (!node.open || settlesAt <= cluster.now || settlesAt > this.#rungAt) continue;
      this.#settling.set(node, settlesAt);
      changes.loaded.add(node);
    }
  }

  #checkCeilings({ facts, statuses, eased }: NodeChanges, wake: Wake) {
    if (this.#ceilings.size === 0) return;
    const { lostZones, cluster } = this.#context;
    // A node with new facts may have taken its load out of any zone.
    const zones = new Set<Zone>(facts.size > 0 ? cluster.zones.values() : []);
    for (const node of eased)
      if (node.open || (statuses.has(node) && !lostZones.includes(node.zone))) zones.add(node.zone);
    for (const list of this.#ceilings.values()) {
      const [sample] = list.values();
      const hasOpened = (zone: Zone) =>
        sample && !sample.under.includes(zone.name) && !sample.request.exceedsCeiling(zone);
      if ([...zones].some(hasOpened)) for (const subject of list.keys()) wake(subject);
    }
  }

  #checkOpenings(eased: Set<Node>, wake: Wake) {
    if (this.#free.isEmpty && this.#optional.isEmpty && this.#makeable.isEmpty) return;
    const { cluster, reach } = this.#context;
    const assumed = this.#roomAssumed ?? [];
    // More room on the roomiest node may let replicas move that could not before, and so make room anywhere.
    if (!this.#makeable.isEmpty && !fitsIn(reach.mostRoom, assumed))
      for (const subject of [...this.#makeable.all()]) wake(subject);
    for (const node of eased) {
      if (!node.open || !cluster.has(node)) continue;
      const free = freeOn(node);
      this.#free.offer(node, () => free, wake);
      this.#optional.offer(node, () => free, wake);
      this.#makeable.offer(node, (priority) => reach.compute(node, priority, assumed), wake);
    }
  }

  #enter(list: Set<Case>, subject: Case) {
    if (list.has(subject)) return;
    list.add(subject);
    subject.watching.push(list);
  }
}
