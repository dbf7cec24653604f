// Voluntary changes that nobody asked for: a better place for a replica, or for a role.
import type { Cluster } from '../../cluster/cluster.ts';
import type { Case } from '../case.ts';
import type { Draft } from '../draft.ts';
import { isFree } from '../needs/backoff.ts';
import type { Survey } from '../needs/survey.ts';
import { demote } from '../orders.ts';
import { challenge } from '../roles/claims.ts';
import { Contest } from '../roles/contest.ts';
import { IMPROVEMENTS, type Improvement, improve } from './better-place.ts';
import { relocate } from './leaving.ts';
import { type Duty, hasBudget } from './stage.ts';

/** Suspects come in order of promise, so after this many that cannot gain, the rest are left alone. */
const MOST_MISSES = 8;

/** Only a workload that is whole is improved: a missing replica takes the better place without any move. */
function mayMove(survey: Survey): boolean {
  const { spec } = survey.subject;
  if (
    spec.replicas === 'all' ||
    spec.once ||
    survey.obstacle === 'data-unavailable' ||
    (spec.stateful && survey.obstacle)
  )
    return false;
  const settled =
    survey.needs.length + survey.revive.length + survey.idle === 0 &&
    survey.kept.length + survey.quiet.count === survey.wanted;
  return settled && survey.departures.every(({ stage }) => stage === 'covered');
}

function moveSuspects(survey: Survey, improvement: Improvement, draft: Draft) {
  let { budget } = survey;
  let misses = 0;
  for (const copy of improvement.suspects(survey)) {
    if (budget <= 0 || draft.isFull || misses >= MOST_MISSES) return;
    const better = improve(survey, copy, improvement);
    if (!better) misses++;
    // Moving another in its stead could cost a move more.
    else if (!copy.serving || !isFree(copy, survey.subject) || copy.replica.copies.length > 1)
      return survey.subject.context.watches.anything(survey.subject);
    else {
      relocate(draft, survey, copy, better.arrival, { ...better.motive, voluntary: true });
      budget = copy.role === 'standby' ? budget - 1 : 0;
    }
  }
}

function improveRoles(contest: Contest, draft: Draft) {
  const { subject } = contest.survey;
  const primaries = contest.holders.filter((copy) => copy.role === 'primary' && isFree(copy, subject));
  for (const primary of contest.inOrder(primaries, () => []).toReversed()) {
    const claim = challenge(contest, primary);
    if (!claim) continue;
    if (claim.heir.serving && isFree(claim.heir, subject))
      return demote(draft, primary, { ...claim.motive, voluntary: true }, claim.heir);
    contest.watchNodes();
  }
}

const mayChallenge = ({ spec, workload, context, survey }: Case) =>
  survey.hasRoles &&
  (spec.stickiness !== null ||
    workload.favourite !== undefined ||
    context.relations.mentionsOf(workload).length > 0 ||
    survey.kept.some(({ node }) => node.drain?.soft));

function turn(subject: Case, draft: Draft) {
  const { survey } = subject;
  const contest = survey.hasRoles ? new Contest(survey) : undefined;
  if (survey.budget <= 0 || contest?.inTransit) return;
  const before = draft.steps.length;
  for (const improvement of mayMove(survey) ? IMPROVEMENTS : []) {
    moveSuspects(survey, improvement, draft);
    if (draft.steps.length > before) return;
  }
  if (contest && contest.holders.length >= contest.wanted) improveRoles(contest, draft);
}

export const improvements = (cluster: Cluster): Duty => ({
  mayRun: () => hasBudget(cluster),
  concerns(subject) {
    if (subject.frozen || !subject.workload.deployed) return false;
    const { survey } = subject;
    return (
      mayChallenge(subject) ||
      (mayMove(survey) && IMPROVEMENTS.some((one) => one.hasSuspects?.(survey) ?? one.suspects(survey).length > 0))
    );
  },
  turn,
});
