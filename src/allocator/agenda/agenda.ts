import type { Observer } from '../../cluster/cluster.ts';
import type { Node } from '../../cluster/node.ts';
import type { Copy } from '../../cluster/replica.ts';
import type { Workload } from '../../cluster/workload.ts';
import type { Policy } from '../../contract/policy.ts';
import type { Case } from '../case.ts';
import type { Context } from '../context.ts';
import { isWith, type Mention, precedes, roleIn } from '../rules/relations.ts';
import { Inbox } from './queue.ts';
import type { NodeChanges } from './watches.ts';

const noChanges = (): NodeChanges => ({ facts: new Set(), statuses: new Set(), eased: new Set(), loaded: new Set() });

/** An `apart` per node is the one mention that changes on a node are enough to keep track of. */
const isLocal = ({ rule }: Mention) =>
  rule !== undefined && 'apart' in rule.spec && rule.per === 'node' && !rule.spec.for;

/** It may match thousands of workloads, and bears on one only where the two meet on a node. */
const isAimless = (mention: Mention) => isLocal(mention) && mention.selector.test !== undefined && !roleIn(mention);

/** Turns what the fold changed into the workloads that are worth another look. */
export class Agenda implements Observer {
  readonly #context: Context;
  readonly #inboxes: Inbox[] = [];
  #nodes = noChanges();
  readonly #touched = new Set<Workload>();
  #policy: Policy | undefined;
  #spares: string[] = [];

  constructor(context: Context) {
    this.#context = context;
  }

  /** A new inbox, in which every woken workload is put. */
  inbox(): Inbox {
    const inbox = new Inbox(this.#inboxes.length);
    this.#inboxes.push(inbox);
    return inbox;
  }

  node(node: Node, change: 'facts' | 'status') {
    if (change === 'facts') this.#nodes.facts.add(node);
    this.#nodes.statuses.add(node);
    this.load(node, true);
    for (const copy of node.copies) this.copy(copy);
  }

  load(node: Node, eased: boolean) {
    if (eased) this.#nodes.eased.add(node);
    this.#nodes.loaded.add(node);
  }

  workload(workload: Workload) {
    this.#touched.add(workload);
  }

  copy(copy: Copy) {
    this.#touched.add(copy.workload);
    this.#context.cases.get(copy.workload)?.surveyor.stir(copy);
  }

  readonly wake = (subject: Case) => {
    this.#context.watches.clear(subject);
    for (const inbox of this.#inboxes) inbox.add(subject);
    this.#dropSurvey(subject);
  };

  #dropSurvey(subject: Case) {
    const { relations } = this.#context;
    const wasAsleep = subject.surveyed !== undefined;
    subject.surveyed = undefined;
    for (const other of subject.consulters ?? []) this.wake(other);
    // One that waits to be placed after it must be in line whenever it is.
    for (const mention of wasAsleep ? relations.mentionsOf(subject.workload) : []) {
      if (mention.by.surveyed?.needs.length && precedes(mention, subject)) this.wake(mention.by);
    }
  }

  /** Looks at what only events and time can change. */
  catchUp() {
    const context = this.#context;
    const { cluster } = context;
    const lost = cluster.lostZones();
    const lossChanged =
      lost.length !== context.lostZones.length || lost.some((zone) => !context.lostZones.includes(zone));
    if (cluster.policy !== this.#policy) {
      context.minimum = cluster.resources.sizeOf(cluster.policy.minResources).grains;
      for (const node of cluster.nodes.values()) this.node(node, 'status');
    }
    if (cluster.policy !== this.#policy || lossChanged)
      for (const workload of cluster.workloads.values()) this.workload(workload);
    this.#policy = cluster.policy;
    context.lostZones = lost;
    context.watches.ring(this.wake, this.#nodes);
    this.settle();
  }

  /** Wakes the workloads that the changes since the last call concern. The `placer` is not woken by its own step. */
  settle(placer?: Case) {
    const { cluster, watches } = this.#context;
    if (cluster.spares !== this.#spares) {
      const [before, after] = [new Set(this.#spares), new Set(cluster.spares)];
      for (const name of [...before, ...after]) {
        const node = cluster.nodes.get(name);
        if (node && before.has(name) !== after.has(name)) this.node(node, 'status');
      }
      this.#spares = cluster.spares;
    }
    const nodes = this.#nodes;
    for (const node of nodes.statuses) for (const { workload } of node.holds) this.workload(workload);
    for (const workload of this.#touched) this.#reopen(workload, placer);
    this.#touched.clear();
    if (nodes.loaded.size === 0) return;
    watches.check(nodes, this.wake);
    nodes.loaded.clear();
    if (nodes.eased.size > 0) this.#nodes = noChanges();
  }

  #reopen(workload: Workload, placer: Case | undefined) {
    const context = this.#context;
    const earlier = context.cases.get(workload);
    const isGone = context.cluster.workloads.get(workload.name) !== workload;
    const isNew = isGone || earlier?.spec !== workload.spec;
    if (earlier && isNew) this.#wakeRelatives(earlier, true);
    if (isGone) return context.forget(workload);
    const subject = context.caseOf(workload);
    if (isNew && context.reach.notePriority(subject))
      for (const other of context.cases.values()) if (other.workload.waiting) this.wake(other);
    if (subject === placer) this.#dropSurvey(subject);
    else this.wake(subject);
    this.#wakeRelatives(subject, isNew || !workload.deployed);
  }

  #wakeRelatives(subject: Case, termsChanged: boolean) {
    const { relations, watches } = this.#context;
    for (const mention of relations.mentionsOf(subject.workload)) if (!isLocal(mention)) this.wake(mention.by);
    if (subject.mentions.length === 0) return;
    this.#wakeLeaders(subject, termsChanged, new Set());
    if (termsChanged) watches.anythingChanged(this.wake);
  }

  /** Those that it follows look ahead for it when they give out a role; all that it names care for its terms. */
  #wakeLeaders(subject: Case, termsChanged: boolean, seen: Set<Case>) {
    for (const mention of subject.mentions) {
      const isPinnable = roleIn(mention) !== undefined && mention.selector.test === undefined;
      if (!(isWith(mention) || isPinnable || (termsChanged && !isAimless(mention)))) continue;
      for (const workload of mention.selector.members) {
        const leader = this.#context.cases.get(workload);
        if (!leader || seen.has(leader)) continue;
        seen.add(leader);
        if (termsChanged || leader.spec.primaries > 0) this.wake(leader);
        if (isWith(mention)) this.#wakeLeaders(leader, termsChanged, seen);
      }
    }
  }
}
