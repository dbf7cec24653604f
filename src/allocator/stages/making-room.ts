// Acts on a clearing: holds the room, and sends away the replicas that are in it.
import type { Hold } from '../../cluster/workload.ts';
import { type Clearing, findClearing } from '../choice/clearing.ts';
import { firstPlace, place } from '../choice/placing.ts';
import { isDeparting } from '../choice/reach.ts';
import type { Request } from '../choice/request.ts';
import { Trial } from '../choice/trial.ts';
import type { Draft } from '../draft.ts';
import type { Need, Survey } from '../needs/survey.ts';
import { stop } from '../orders.ts';
import { requestsOf } from './attempts.ts';

/** The holds and stops for an atomic workload must fit in one decision. */
const MOST_GANG = 256;

export function release({ workload, node }: Hold, draft: Draft) {
  draft.note({ type: 'room.released', data: { workload: workload.name, node: node.name } });
}

export const isClearing = ({ node }: Hold) => [...node.copies].some(isDeparting);

/**
 * A hold on a node that nothing is leaving any more will not become room by waiting, unless an earlier one is still
 * clearing: its replica was taken to be there, and a rule such as `spread` may refuse this one until it is.
 */
export function releaseIdleHolds({ subject }: Survey, draft: Draft) {
  const { workload, context } = subject;
  const clearing = workload.holds.findIndex((hold) => hold.node.open && isClearing(hold));
  const idle = workload.holds.filter(({ node }, place) => !node.open || clearing < 0 || place < clearing);
  for (const hold of idle) release(hold, draft);
  for (const { node } of workload.holds) context.watches.node(subject, node);
}

/** A standby needs the room for the role as well, as its node's failover reserve. */
function hold({ workload, role, subject, cluster }: Request, { node, victims }: Clearing, draft: Draft) {
  const preempts = victims.some(({ choice }) => !choice) || undefined;
  const withRole = role !== undefined || (subject.reserves && cluster.policy.failoverReserve);
  draft.note({ type: 'room.held', data: { workload: workload.name, node: node.name, withRole, preempts } });
}

function displace({ context, workload }: Request, { victims }: Clearing, draft: Draft) {
  const causes = [workload.changedBy];
  for (const { copy, choice } of victims) {
    const { survey } = context.caseOf(copy.workload);
    if (!choice) stop(draft, copy, { reason: 'preempted', causes });
    else if (survey.budget > 0)
      place(
        draft,
        survey,
        { ...choice, heir: false },
        { reason: 'make-room', causes, voluntary: true },
        { replacing: copy },
      );
  }
}

const mayBegin = ({ context }: Request, { victims }: Clearing) =>
  victims.some(({ copy, choice }) => !choice || context.caseOf(copy.workload).survey.budget > 0);

/** Makes room for the first need that has none held. Moves that the budget defers are planned again afterwards. */
export function makeRoom(survey: Survey, need: Need, draft: Draft) {
  const { subject } = survey;
  const { deferrals } = subject.context;
  if (deferrals.has(subject)) return;
  if (deferrals.isSpent && !(deferrals.hasReadmitted && draft.steps.length === 0)) return deferrals.passOver(subject);
  const tally = survey.tally.copy();
  for (const { node } of subject.workload.holds) tally.add(node);
  const request = requestsOf(survey, need, tally).at(-1);
  if (!request) return;
  if (deferrals.isSpent && deferrals.hasFailedLike(request)) return deferrals.add(subject);
  const { promising, clearing } = findClearing(request);
  if (clearing && mayBegin(request, clearing)) {
    hold(request, clearing, draft);
    displace(request, clearing, draft);
  } else if (promising) deferrals.failed(request);
}

/** An atomic workload preempts only if all its replicas would then have a place, and holds the room for all. */
export function makeRoomForAll(survey: Survey, needs: Need[], draft: Draft) {
  const { context, workload, spec } = survey.subject;
  if (workload.holds.length > 0 || !context.reach.mightPreempt(spec.priority) || needs.length > MOST_GANG) return;
  const tally = survey.tally.copy();
  const plans = Trial.run(context, (trial) => {
    const found: [Request, Clearing][] = [];
    for (const need of needs) {
      const requests = requestsOf(survey, need, tally);
      const direct = firstPlace(requests);
      const request = direct?.request ?? requests.at(-1);
      const sought = direct || !request ? undefined : findClearing(request, { moves: false });
      if (sought?.promising) context.watches.anything(survey.subject);
      const clearing = direct ? { node: direct.arrival.node, victims: [] } : sought?.clearing;
      if (!request || !clearing) return [];
      for (const { copy } of clearing.victims) trial.lift(copy);
      trial.place(workload, clearing.node, request.role !== undefined);
      tally.add(clearing.node);
      found.push([request, clearing]);
    }
    return found;
  });
  const victims = plans.reduce((sum, [, clearing]) => sum + clearing.victims.length, 0);
  if (victims === 0 || victims > MOST_GANG) return;
  for (const [request, clearing] of plans) {
    hold(request, clearing, draft);
    displace(request, clearing, draft);
  }
}
