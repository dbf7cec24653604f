// Voluntary changes that were asked for: unwanted replicas leave, and outdated ones are updated, within the budgets.
import type { Cluster } from '../../cluster/cluster.ts';
import { byIndex, type Copy } from '../../cluster/replica.ts';
import { awaitPlace } from '../agenda/awaiting.ts';
import type { Case } from '../case.ts';
import { firstPlace } from '../choice/placing.ts';
import type { Draft } from '../draft.ts';
import { isFree } from '../needs/backoff.ts';
import { hasTwin } from '../needs/condition.ts';
import type { Departure, Survey } from '../needs/survey.ts';
import { Wholeness } from '../needs/wholeness.ts';
import { demote, retire } from '../orders.ts';
import { disqualification } from '../roles/claims.ts';
import { Contest } from '../roles/contest.ts';
import { leavesLikeAny, relocate, requestsToLeave } from './leaving.ts';
import { hasOutdated, regroup, roll } from './rolling.ts';
import { type Duty, hasBudget } from './stage.ts';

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

function turn(subject: Case, draft: Draft) {
  const { survey } = subject;
  if (survey.budget <= 0) return regroup(survey, draft);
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
    return survey.departures.length > 0 || survey.hasRoles || hasOutdated(survey);
  },
  turn,
});
