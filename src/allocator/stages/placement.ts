// Places missing and lost replicas, one at a time, in the order of placement-order.ts.
import TinyQueue from 'tinyqueue';
import type { Agenda } from '../agenda/agenda.ts';
import { awaitPlace } from '../agenda/awaiting.ts';
import type { Deferrals } from '../agenda/deferrals.ts';
import type { Inbox } from '../agenda/queue.ts';
import type { Case } from '../case.ts';
import { firstPlace, place } from '../choice/placing.ts';
import { compareRanks } from '../choice/ranking.ts';
import type { Draft } from '../draft.ts';
import type { Need, Survey } from '../needs/survey.ts';
import type { Arrival, Purpose } from '../orders.ts';
import type { Stalled } from '../packing/stalled.ts';
import { mentioned, precedes } from '../rules/relations.ts';
import { isGang, requestsOf, tryTogether } from './attempts.ts';
import { isClearing, makeRoom, makeRoomForAll, release, releaseIdleHolds } from './making-room.ts';
import { compareTickets, Task, type Ticket, ticketOf } from './placement-order.ts';
import { guarded, isOpen, type Stage } from './stage.ts';

/** A replica that has waited is placed because of the event that gave it a node, too. */
function purposeOf({ motive }: Need, { node }: Arrival, { workload, context }: Case): Purpose {
  const enabler = Math.max(node.changedBy, context.cluster.policyChangedBy);
  return workload.waiting && enabler > workload.waiting.position && !motive.causes.includes(enabler)
    ? { ...motive, causes: [...motive.causes, enabler] }
    : motive;
}

function meet(task: Task, need: Need, arrival: Arrival, draft: Draft) {
  const { subject, survey } = task;
  const { holds } = subject.workload;
  const used =
    holds.find(({ node }) => node === arrival.node) ??
    (holds.length >= task.needs.length - task.done ? holds.at(-1) : undefined);
  if (used) release(used, draft);
  place(draft, survey, arrival, purposeOf(need, arrival, subject), need);
  task.done++;
}

/** The need at the head of the task finds no node. */
function stall(task: Task, need: Need, draft: Draft) {
  const { survey, subject, needs, done } = task;
  const before = draft.steps.length;
  releaseIdleHolds(survey, draft);
  if (draft.steps.length > before) return;
  const held = subject.workload.holds;
  if (held.length === 0) for (const request of requestsOf(survey, need)) awaitPlace(request);
  const next = need.node ? (held.some(({ node }) => node === need.node) ? undefined : need) : needs[done + held.length];
  if (next && !isGang(survey, next)) makeRoom(survey, next, draft);
  if (held.length > 0 && draft.steps.length === before) subject.context.deferrals.add(subject);
}

/** Where replicas bear on each other only by their room, no more of them fit until some node has room for one. */
function awaitPlacesForAll(survey: Survey, [first]: Need[]) {
  const { subject, zoneLoss } = survey;
  const { context, workload, spec, rules } = subject;
  const isPlain = !zoneLoss && !first?.node && spec.primaries + workload.holds.length + rules.both.live.length === 0;
  const [request] = first && isPlain ? requestsOf(survey, first) : [];
  if (request && !(context.reach.mightPreempt(spec.priority) && firstPlace([request]))) awaitPlace(request);
  else context.watches.anything(subject);
}

function placeGang(task: Task, draft: Draft) {
  const { survey, subject } = task;
  const needs = task.needs.slice(task.done);
  const { holds } = subject.workload;
  const outcome = survey.backoff.paused > 0 ? { stuck: undefined } : tryTogether(survey, needs, () => undefined);
  if ('arrivals' in outcome) {
    for (const [i, arrival] of outcome.arrivals.entries())
      if (!draft.isFull && needs[i]) meet(task, needs[i], arrival, draft);
    return;
  }
  awaitPlacesForAll(survey, needs);
  if (holds.length === 0) makeRoomForAll(survey, needs, draft);
  else if (!holds.some(isClearing)) for (const hold of holds) release(hold, draft);
}

/** Takes the task's next step. Says whether that was a plain placement, after which its survey is still good. */
function advance(task: Task, draft: Draft): boolean {
  const { survey, subject } = task;
  const before = draft.steps.length;
  // Its room is held, so it loses nothing by waiting.
  if (subject.workload.holds.length > 0 && subject.context.deferrals.has(subject)) return false;
  for (let need = task.needs[task.done]; need; need = task.needs[task.done]) {
    if (isGang(survey, need)) {
      placeGang(task, draft);
      return false;
    }
    const holding = subject.workload.holds.length > 0;
    const outcome = holding ? tryTogether(survey, [need], () => undefined) : undefined;
    const arrival = outcome
      ? 'arrivals' in outcome && outcome.arrivals[0]
      : firstPlace(requestsOf(survey, need))?.arrival;
    if (arrival) {
      meet(task, need, arrival, draft);
      return !holding && !(need.node && subject.rules.replica.live.length > 0);
    }
    stall(task, need, draft);
    // Needs that are bound to nodes fail one by one; of the others, the first is the easiest.
    if (draft.steps.length > before || !need.node) return false;
    task.done++;
  }
  return false;
}

export class Placement implements Stage {
  readonly #agenda: Agenda;
  readonly #inbox: Inbox;
  /** The stage that says why replicas wait. */
  readonly #notices: Inbox;
  /** The workloads that may still have needs, for the stage that repacks. */
  readonly #stalled: Stalled;
  readonly #deferrals: Deferrals;
  readonly #tasks = new Map<Case, Task>();
  readonly #line = new TinyQueue<Ticket>([], compareTickets);

  constructor(agenda: Agenda, notices: Inbox, stalled: Stalled, deferrals: Deferrals) {
    this.#stalled = stalled;
    this.#deferrals = deferrals;
    this.#agenda = agenda;
    this.#inbox = agenda.inbox();
    this.#notices = notices;
  }

  hasWork(): boolean {
    return !this.#inbox.isEmpty || this.#line.length > 0;
  }

  run(draft: Draft) {
    this.#serveLine(draft);
    if (draft.steps.length > 0) return;
    for (const subject of this.#deferrals.readmit()) this.#inbox.add(subject);
    this.#serveLine(draft);
  }

  #serveLine(draft: Draft) {
    const unwatched = new Set<Case>();
    this.#enlist(undefined);
    while (!draft.isFull) {
      const ticket = this.#line.pop();
      if (!ticket) break;
      const task = this.#tasks.get(ticket.subject);
      if (task?.rank !== ticket.rank) continue;
      const before = draft.steps.length;
      const actor = this.#turn(task, draft, []);
      if (draft.steps.length === before) continue;
      if (actor !== task && this.#tasks.has(task.subject)) this.#line.push(ticket);
      const isUndisturbed = actor?.isSelfContained && this.#tasks.has(actor.subject);
      this.#agenda.settle(isUndisturbed ? actor.subject : undefined);
      if (this.#enlist(actor?.subject) && actor) unwatched.add(actor.subject);
    }
    // Their tasks were good for this decision, but what they rest on is no longer watched.
    for (const subject of unwatched) this.#inbox.add(subject);
  }

  /** Gives the task that placed a replica: this one, or one that it must come after. */
  #turn(task: Task, draft: Draft, path: Case[]): Task | undefined {
    const { subject } = task;
    const before = draft.steps.length;
    for (const mention of subject.mentions) {
      for (const leader of mention.required && mention.rule
        ? mentioned(mention).map((one) => subject.context.caseOf(one))
        : []) {
        const first = precedes(mention, leader) && !path.includes(leader) ? this.#tasks.get(leader) : undefined;
        const actor = first && this.#turn(first, draft, [...path, subject]);
        if (draft.steps.length > before) return actor;
      }
    }
    this.#notices.add(subject);
    const goesOn = isOpen(subject) && guarded(subject, draft, () => advance(task, draft));
    if (goesOn && task.done < task.needs.length) {
      task.rerank();
      this.#line.push(ticketOf(task));
      return task;
    }
    this.#tasks.delete(subject);
    if (!goesOn) this.#stalled.add(subject);
    if (draft.steps.length > before) this.#agenda.workload(subject.workload);
    return goesOn && subject.spec.replicas !== 'all' ? task : undefined;
  }

  /** Makes tasks for the woken workloads, but for the one that has just placed a replica. Says if that was one. */
  #enlist(actor: Case | undefined): boolean {
    let isActorWoken = false;
    for (let subject = this.#inbox.take(); subject; subject = this.#inbox.take()) {
      isActorWoken ||= subject === actor;
      if (subject === actor) continue;
      const task = isOpen(subject) && !subject.frozen ? taskOf(subject) : undefined;
      if (task && task.needs.length > 0) {
        const rank = this.#tasks.get(subject)?.rank;
        this.#tasks.set(subject, task);
        // Most tasks that are made anew stand where the last one did, and take over its ticket.
        if (rank && compareRanks(rank, task.rank) === 0) task.rank = rank;
        else this.#line.push(ticketOf(task));
      } else this.#tasks.delete(subject);
    }
    return isActorWoken;
  }
}

/** If the survey throws, the stages that take workloads in turn record that. */
function taskOf(subject: Case): Task | undefined {
  try {
    return subject.survey.needs.length > 0 ? new Task(subject) : undefined;
  } catch {
    return undefined;
  }
}
