// What needs neither a choice of node nor a budget: fences, restarts in place, and the next step of what was begun.
import { byName } from '../../cluster/node.ts';
import type { Copy, Motive } from '../../cluster/replica.ts';
import { awaitPlace } from '../agenda/awaiting.ts';
import type { Case } from '../case.ts';
import { firstPlace, place } from '../choice/placing.ts';
import type { Draft } from '../draft.ts';
import { isFree, mayRetry } from '../needs/backoff.ts';
import { hasTwin, needsFence, needsStart } from '../needs/condition.ts';
import type { Departure, Survey } from '../needs/survey.ts';
import { Wholeness } from '../needs/wholeness.ts';
import { restart, retire, stop, unretire } from '../orders.ts';
import { betterPlace } from './better-place.ts';
import { requestsToLeave } from './leaving.ts';
import { release } from './making-room.ts';
import type { Duty } from './stage.ts';

function fence(subject: Case, draft: Draft) {
  const nodes = new Set([...subject.workload.copies].filter(needsFence).map((copy) => copy.node));
  for (const { name, outage, fence } of [...nodes].sort(byName)) {
    if (draft.isFull || !outage || fence || !mayRetry(subject, outage.fenceRetry)) continue;
    draft.issue({
      type: 'fence',
      data: { reason: outage.withZone ? 'zone-lost' : 'node-failed', node: name },
      causes: [outage.cause],
    });
  }
}

/** Room is held no longer than a replica waits for it. */
function releaseHolds({ subject, placeable }: Survey, draft: Draft) {
  for (const hold of subject.workload.holds.slice(placeable.length)) release(hold, draft);
}

/** Undeployed workloads stop in the reverse of the order in which they start. */
function awaitsLaterOnes({ context, workload }: Case): boolean {
  const later = context.relations.mentionsOf(workload).filter(({ rule, by }) => !rule && !by.workload.deployed);
  return later.some(({ by }) => !by.workload.fault && [...by.workload.copies].some((copy) => copy.node.reachable));
}

function finishEnding(copy: Copy, survey: Survey, wholeness: Wholeness, draft: Draft) {
  const { workload, state, leaving, hasData, node } = copy;
  if (!workload.deployed) return stop(draft, copy, { reason: 'undeployed', causes: [workload.changedBy] });
  const begun = leaving && state !== 'ready' && state !== 'starting' && state !== 'halted' ? leaving : undefined;
  const voluntary = workload.spec.stateful && begun?.reason !== 'stale' && begun?.reason !== 'replica-failed';
  if (begun && state === 'retiring') return retire(draft, copy, { ...begun, voluntary });
  if (begun)
    return survey.dataUnavailable && state === 'retired' ? undefined : stop(draft, copy, { ...begun, voluntary });
  if (!workload.spec.stateful || !hasData || wholeness.without(copy))
    stop(draft, copy, { reason: 'stale', causes: [node.changedBy] });
}

function takeBack(copy: Copy, { subject }: Survey, draft: Draft) {
  if (copy.state.startsWith('retir'))
    unretire(draft, copy, { reason: 'missing', causes: [subject.workload.changedBy] });
  else restart(draft, copy, { reason: 'node-recovered', causes: [copy.node.changedBy] });
}

function finishDeparture({ copy, motive, stage }: Departure, wholeness: Wholeness, draft: Draft) {
  const { spec, deployed } = copy.workload;
  const holdsData = spec.stateful && deployed && copy.hasData;
  const failed = motive.reason === 'replica-failed' && !copy.serving;
  // Beginning to retire a replica that needs no replacement is a voluntary change, which waits for the budget.
  if (stage === 'needs-place' || (stage === 'spare' && holdsData && !failed)) return;
  if (deployed && (holdsData || copy.serving) && !wholeness.without(copy)) return;
  wholeness.loses(copy);
  if (holdsData && !failed) retire(draft, copy, { ...motive, voluntary: true });
  else stop(draft, copy, motive);
}

function restartMotive({ node, workload, behind }: Copy): Motive {
  const failure = workload.failures.find((record) => record.node === node.name);
  if (failure && failure.cause > node.changedBy) return { reason: 'replica-failed', causes: [failure.cause] };
  return { reason: behind ? 'fell-behind' : 'node-recovered', causes: [node.changedBy] };
}

/** The copies that should run where they are, and do not. */
export function halted({ kept, departures, judge, absent }: Survey): Copy[] {
  const leavingLater = departures.filter(
    ({ copy, stage }) => stage === 'needs-place' && needsStart(copy) && !judge.evicts(copy),
  );
  return [...kept.filter((copy) => needsStart(copy) && !absent?.has(copy)), ...leavingLater.map(({ copy }) => copy)];
}

export const mayRestart = (copy: Copy, { subject, backoff }: Survey) =>
  !hasTwin(copy) && isFree(copy, subject) && backoff.mayRestartOn(copy.node);

/** A stateless primary that gave up the role in order to move does so before anything can promote it again. */
function moveYielded(copy: Copy, survey: Survey, draft: Draft) {
  const departure = survey.departureOf(copy);
  if (departure && departure.stage !== 'needs-place') return;
  const requests = departure ? requestsToLeave(survey, copy) : [];
  const found = firstPlace(requests);
  const better = departure ? found && { arrival: found.arrival, motive: departure.motive } : betterPlace(survey, copy);
  if (better) place(draft, survey, better.arrival, { ...better.motive, voluntary: true }, { replacing: copy });
  else for (const request of requests) awaitPlace(request);
}

function turn(subject: Case, draft: Draft) {
  const { survey, workload, spec } = subject;
  const ready = (copy: Copy) => !draft.isFull && copy.role === 'standby' && isFree(copy, subject);
  const revive = new Set(survey.revive);
  const restarts = survey.obstacle ? [] : halted(survey);
  const before = draft.steps.length;
  if (survey.hasRoles || !spec.overlap) fence(subject, draft);
  releaseHolds(survey, draft);
  if (survey.ending.length + survey.departures.length > 0 && (workload.deployed || !awaitsLaterOnes(subject))) {
    const wholeness = new Wholeness(survey);
    for (const copy of survey.ending) {
      const isRetiring = copy.replica.command?.issued.type === 'retire' && copy.node.reachable && !draft.isFull;
      if (revive.has(copy)) {
        if ((isRetiring || ready(copy)) && !survey.obstacle) takeBack(copy, survey, draft);
      } else if (ready(copy)) finishEnding(copy, survey, wholeness, draft);
    }
    for (const departure of survey.departures) if (ready(departure.copy)) finishDeparture(departure, wholeness, draft);
  }
  for (const copy of restarts) if (!draft.isFull && mayRestart(copy, survey)) restart(draft, copy, restartMotive(copy));
  if (draft.steps.length > before || spec.stateful || !workload.vacancy || !workload.deployed) return;
  const copies = [...workload.copies];
  const yielded = copies.some((copy) => copy.heir)
    ? undefined
    : copies.find((copy) => copy.yielded && copy.serving && ready(copy));
  if (yielded) moveYielded(yielded, survey, draft);
}

export const upkeep: Duty = {
  concerns(subject) {
    if (subject.frozen) return false;
    const { ending, departures, absent, idle } = subject.survey;
    const { holds, vacancy } = subject.workload;
    return (
      ending.length + departures.length + holds.length > 0 || idle > 0 || absent !== undefined || vacancy !== undefined
    );
  },
  turn,
};
