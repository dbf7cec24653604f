// Voluntary changes that were asked for: unwanted replicas leave, and outdated ones are updated, within the budgets.
import type { Cluster } from '../../cluster/cluster.ts';
import { byIndex, type Copy } from '../../cluster/replica.ts';
import { same } from '../../cluster/size.ts';
import { awaitPlace } from '../agenda/awaiting.ts';
import type { Case } from '../case.ts';
import { firstPlace, place, requestsFor } from '../choice/placing.ts';
import type { Request } from '../choice/request.ts';
import type { Draft } from '../draft.ts';
import { hasTwin } from '../needs/condition.ts';
import { mayResize } from '../needs/reasons.ts';
import type { Departure, Survey } from '../needs/survey.ts';
import { Wholeness } from '../needs/wholeness.ts';
import { type Arrival, demote, type Purpose, retire, update } from '../orders.ts';
import { disqualification } from '../roles/claims.ts';
import { Contest } from '../roles/contest.ts';
import type { Duty } from './stage.ts';
import { isFree } from './upkeep.ts';

export const hasBudget = ({ moving, policy }: Cluster) => moving < policy.maxMoves && !policy.frozen;

export function requestsToLeave(survey: Survey, copy: Copy): Request[] {
  const { nodes } = survey.subject.context.cluster;
  return requestsFor(survey, { replacing: copy, node: nodes.get(copy.request?.to ?? '') });
}

/** Whether the nodes that would do for one leaving copy are those that would do for another. */
export const leavesLikeAny = ({ subject, zoneLoss }: Survey, copy: Copy) =>
  !copy.request?.to &&
  copy.role === 'standby' &&
  !zoneLoss &&
  copy.replica.copies.length === 1 &&
  subject.rules.both.live.length === 0 &&
  subject.spec.primaries === 0;

/** Sends a replica to a node. A stateless primary is demoted first, and moves once that is answered. */
export function relocate(draft: Draft, survey: Survey, copy: Copy, arrival: Arrival, purpose: Purpose) {
  if (copy.role === 'standby' || copy.workload.spec.stateful)
    return place(draft, survey, arrival, purpose, { replacing: copy });
  const heir = new Contest(survey).successors(copy).find((other) => other.serving && !other.busy);
  demote(draft, copy, purpose, heir);
}

/** Hands over the role of one primary that may not keep it. Gives those that only wait for their heir to be ready. */
function handOver(contest: Contest, draft: Draft): Set<Copy> | undefined {
  const { subject } = contest.survey;
  const waiting = new Set<Copy>();
  for (const primary of contest.holders) {
    const motive =
      primary.role === 'primary' && isFree(primary, subject) ? disqualification(contest, primary) : undefined;
    const [heir] = motive ? contest.successors(primary) : [];
    if (!motive || !heir) continue;
    if (heir.serving && isFree(heir, subject)) return void demote(draft, primary, { ...motive, voluntary: true }, heir);
    waiting.add(primary);
    contest.watchNodes();
  }
  return waiting;
}

function depart(survey: Survey, departures: Departure[], draft: Draft) {
  const { subject } = survey;
  const { stateful } = subject.spec;
  const wholeness = stateful ? new Wholeness(survey) : undefined;
  let { budget } = survey;
  let isFull = false;
  for (const { copy, motive, stage } of departures) {
    if (budget <= 0 || draft.isFull) return;
    if (!isFree(copy, subject) || hasTwin(copy)) continue;
    if (
      stage === 'spare' &&
      copy.role === 'standby' &&
      motive.reason !== 'replica-failed' &&
      wholeness?.without(copy)
    ) {
      wholeness.loses(copy);
      retire(draft, copy, { ...motive, voluntary: true });
      budget--;
    }
    if (stage !== 'needs-place' || (stateful && survey.obstacle) || (isFull && leavesLikeAny(survey, copy))) continue;
    const requests = requestsToLeave(survey, copy);
    const found = firstPlace(requests);
    if (!found) {
      for (const request of requests) awaitPlace(request);
      isFull ||= leavesLikeAny(survey, copy);
      continue;
    }
    relocate(draft, survey, copy, found.arrival, { ...motive, voluntary: true });
    budget = copy.role === 'standby' ? budget - 1 : 0;
  }
}

function isOutdated(copy: Copy, survey: Survey): boolean {
  const { spec, size } = copy.workload;
  return (
    copy.revision !== spec.revision ||
    (copy.size !== size && !same(copy.size.grains, size.grains)) ||
    copy.resizing !== undefined ||
    survey.regroup?.has(copy) === true
  );
}

/** Standbys go first, so that the role need not run a revision that no standby has. */
function roll(survey: Survey, draft: Draft) {
  const { subject } = survey;
  const { workload, spec, context } = subject;
  const stranded = survey.departures.filter(
    ({ copy, stage }) => stage === 'needs-place' && copy.revision !== spec.revision,
  );
  const outdated = [...survey.kept.filter((copy) => isOutdated(copy, survey)), ...stranded.map(({ copy }) => copy)];
  // No more of the quiet ones can have a turn than the budget allows, and one that is starting only lags.
  let wanted = survey.budget;
  for (const copy of survey.quiet.outdated()) {
    outdated.push(copy);
    if (copy.serving && --wanted <= 0) break;
  }
  const standbysLag = outdated.some(
    (copy) => copy.role === 'standby' && copy.node.reachable && copy.revision !== spec.revision,
  );
  let { budget } = survey;
  for (const copy of outdated.sort(byIndex)) {
    if (budget <= 0 || draft.isFull) return;
    if (
      !copy.serving ||
      !isFree(copy, subject) ||
      (copy.role !== 'standby' && (standbysLag || copy.role !== 'primary'))
    )
      continue;
    const wantsSize = !same(copy.size.grains, workload.size.grains) && !survey.departureOf(copy);
    const resizes = wantsSize && mayResize(copy, context.cluster.policy.failoverReserve);
    if (wantsSize) context.watches.node(subject, copy.node);
    const group = survey.regroup?.get(copy) ?? copy.group;
    const reason = resizes ? 'resize' : group !== copy.group ? 'regroup' : 'revision';
    if (reason === 'revision' && copy.revision === spec.revision && !copy.resizing) continue;
    update(draft, copy, resizes ? workload.size : copy.size, group, {
      reason,
      causes: [workload.changedBy],
      voluntary: true,
    });
    budget--;
  }
}

/** A replaced copy retires only from a whole group, so it must not keep the budget from the update that fills it. */
function regroupOne(survey: Survey, draft: Draft) {
  const { regroup, subject } = survey;
  if (!regroup || survey.budgetBeside(0) <= 0) return;
  const [copy] = [...regroup.keys()].filter((one) => one.serving && isFree(one, subject)).sort(byIndex);
  const purpose: Purpose = { reason: 'regroup', causes: [subject.workload.changedBy], voluntary: true };
  if (copy) update(draft, copy, copy.size, regroup.get(copy) ?? 0, purpose);
}

function turn(subject: Case, draft: Draft) {
  const { survey } = subject;
  if (survey.budget <= 0) return regroupOne(survey, draft);
  const before = draft.steps.length;
  const contest = survey.hasRoles ? new Contest(survey) : undefined;
  if (contest?.inTransit) return;
  const awaitingHeir = contest ? handOver(contest, draft) : new Set();
  if (!awaitingHeir) return;
  // Standbys leave first: the replacement of one may be the heir that the primary needs.
  const departures = survey.departures.filter(({ copy }) => !awaitingHeir.has(copy));
  depart(
    survey,
    departures.sort(
      (a, b) => Number(a.copy.role !== 'standby') - Number(b.copy.role !== 'standby') || byIndex(b.copy, a.copy),
    ),
    draft,
  );
  if (draft.steps.length === before) roll(survey, draft);
}

export const changes = (cluster: Cluster): Duty => ({
  mayRun: () => hasBudget(cluster),
  concerns(subject) {
    if (subject.frozen || !subject.workload.deployed) return false;
    const { survey } = subject;
    const [lagging] = survey.quiet.outdated();
    return (
      survey.departures.length > 0 ||
      survey.hasRoles ||
      lagging !== undefined ||
      survey.kept.some((copy) => isOutdated(copy, survey))
    );
  },
  turn,
});
