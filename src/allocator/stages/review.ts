// The last look at a workload: what could not be done is evicted, given up, announced or ordered.
import { compareText } from '../../cluster/node.ts';
import type { Workload } from '../../cluster/workload.ts';
import type { Hindrance } from '../../contract/commands.ts';
import { millis } from '../../contract/duration.ts';
import type { Case } from '../case.ts';
import { refusalsOf } from '../choice/refusals.ts';
import type { Request } from '../choice/request.ts';
import type { Draft } from '../draft.ts';
import { isFree } from '../needs/backoff.ts';
import { stop } from '../orders.ts';
import { type Stranded, strandedOf, whyBlocked, whyWaiting } from './hindrances.ts';
import { provision } from './provision.ts';
import type { Duty } from './stage.ts';

function evict(subject: Case, stranded: Stranded[], draft: Draft) {
  const { survey } = subject;
  for (const { copy, request } of stranded) {
    const motive = survey.departureOf(copy)?.motive;
    if (draft.isFull || !request || !motive || copy.role !== 'standby' || !survey.judge.evicts(copy)) continue;
    if (isFree(copy, subject)) stop(draft, copy, motive);
  }
}

/** How many of the waiting replicas have waited for `giveUpAfter`. */
function overdue(subject: Case, missing: number): number {
  const { spec, workload, context } = subject;
  if (spec.giveUpAfter === null || workload.holds.length > 0) return 0;
  const patience = millis(spec.giveUpAfter);
  if (patience === 0) return missing;
  if (workload.waiting?.missing !== missing) return 0;
  const expired = workload.waits.filter(({ since }) => context.watches.hasCome(subject, since + patience));
  return expired.reduce((sum, { count }) => sum + count, 0);
}

function tellWaiting(subject: Case, draft: Draft) {
  const { workload, survey } = subject;
  const { name, waiting } = workload;
  // Counting refusals reads every node, so it is done only for a notice that will be sent.
  const isNews = (count: number, reason: Hindrance) => waiting?.missing !== count || waiting.reason !== reason;
  const brief = whyWaiting(survey, () => undefined);
  if (brief === 'pending') return;
  if (!brief)
    return (
      waiting && draft.note({ type: 'workload.waiting', data: { workload: name, missing: 0, reason: waiting.reason } })
    );
  const { count, reason } = brief;
  const givenUp =
    reason === 'frozen' || reason === 'data-unavailable' ? 0 : Math.min(overdue(subject, count), survey.needs.length);
  if (givenUp > 0) return draft.note({ type: 'workload.abandoned', data: { workload: name, missing: givenUp } });
  if (!isNews(count, reason)) return;
  const full = reason === 'no-room' ? whyWaiting(survey, refusalsOf) : undefined;
  const refusals = full === 'pending' ? undefined : full?.evidence;
  draft.note({ type: 'workload.waiting', data: { workload: name, missing: count, reason, refusals } });
}

function tellBlocked({ workload, survey }: Case, stranded: Stranded[], draft: Draft) {
  const { name, blocked } = workload;
  const found = whyBlocked(survey, stranded, (request: Request) => request);
  if (!found)
    return (
      blocked && draft.note({ type: 'workload.blocked', data: { workload: name, blocked: 0, reason: blocked.reason } })
    );
  const { count, reason, evidence } = found;
  if (blocked?.blocked === count && blocked.reason === reason) return;
  const refusals = reason === 'no-room' && evidence ? refusalsOf(evidence) : undefined;
  draft.note({ type: 'workload.blocked', data: { workload: name, blocked: count, reason, refusals } });
}

function tellPrimaries({ name, copies, announced, epoch }: Workload, draft: Draft) {
  const holders = [...copies].filter((copy) => copy.role !== 'standby');
  const nodes = holders
    .filter((copy) => copy.role !== 'promoting')
    .map((copy) => copy.node.name)
    .sort(compareText);
  const isNewTerm = epoch !== announced.epoch && nodes.length > 0 && nodes.length === holders.length;
  if (isNewTerm || nodes.join('\0') !== announced.nodes.join('\0'))
    draft.note({ type: 'workload.primaries', data: { workload: name, nodes, epoch } });
}

function turn(subject: Case, draft: Draft) {
  const { workload, survey } = subject;
  const stranded = subject.frozen ? [] : strandedOf(survey);
  const before = draft.steps.length;
  const steps = [
    () => evict(subject, stranded, draft),
    () => tellPrimaries(workload, draft),
    () => tellWaiting(subject, draft),
    () => tellBlocked(subject, stranded, draft),
    () => provision(subject, stranded, draft),
  ];
  for (const step of steps) {
    step();
    if (draft.steps.length > before) return;
  }
}

export const review: Duty = {
  concerns({ workload, survey }) {
    const { needs, departures, idle, hasRoles } = survey;
    return (
      needs.length + departures.length + workload.announced.nodes.length > 0 ||
      idle > 0 ||
      hasRoles ||
      Boolean(workload.waiting ?? workload.blocked)
    );
  },
  turn,
};
