// Updates replicas in place: to the workload's revision, to its size, or into another group.
import { byIndex, type Copy } from '../../cluster/replica.ts';
import { same } from '../../cluster/size.ts';
import type { Draft } from '../draft.ts';
import { isFree } from '../needs/backoff.ts';
import { mayResize } from '../needs/reasons.ts';
import type { Survey } from '../needs/survey.ts';
import { type Purpose, update } from '../orders.ts';

function isOutdated(copy: Copy, survey: Survey): boolean {
  const { spec, size } = copy.workload;
  return (
    copy.revision !== spec.revision ||
    (copy.size !== size && !same(copy.size.grains, size.grains)) ||
    copy.resizing !== undefined ||
    survey.regroup?.has(copy) === true
  );
}

export function hasOutdated(survey: Survey): boolean {
  const [lagging] = survey.quiet.outdated();
  return lagging !== undefined || survey.kept.some((copy) => isOutdated(copy, survey));
}

/** Standbys go first, so that the role need not run a revision that no standby has. */
function updateSome(survey: Survey, outdated: Copy[], most: number, draft: Draft) {
  const { subject } = survey;
  const { workload, spec, context } = subject;
  const standbysLag = outdated.some(
    (copy) => copy.role === 'standby' && copy.node.reachable && copy.revision !== spec.revision,
  );
  const hasItsTurn = ({ role }: Copy) => role === 'standby' || (role === 'primary' && !standbysLag);
  let budget = most;
  for (const copy of outdated.sort(byIndex)) {
    if (budget <= 0 || draft.isFull) return;
    if (!copy.serving || !isFree(copy, subject) || !hasItsTurn(copy)) continue;
    const wantsSize = !same(copy.size.grains, workload.size.grains) && !survey.departureOf(copy);
    const resizes = wantsSize && mayResize(copy, context.cluster.policy.failoverReserve);
    if (wantsSize) context.watches.node(subject, copy.node);
    const group = survey.regroup?.get(copy) ?? copy.group;
    const reason = resizes ? 'resize' : group !== copy.group ? 'regroup' : 'revision';
    if (reason === 'revision' && copy.revision === spec.revision && !copy.resizing) continue;
    const purpose: Purpose = { reason, causes: [workload.changedBy], voluntary: true };
    update(draft, copy, resizes ? workload.size : copy.size, group, purpose);
    budget--;
  }
}

export function roll(survey: Survey, draft: Draft) {
  const { budget, departures, kept, quiet, subject } = survey;
  const stranded = departures.filter(
    ({ copy, stage }) => stage === 'needs-place' && copy.revision !== subject.spec.revision,
  );
  const outdated = [...kept.filter((copy) => isOutdated(copy, survey)), ...stranded.map(({ copy }) => copy)];
  // No more of the quiet ones can have a turn than the budget allows, and one that is starting only lags.
  let wanted = budget;
  for (const copy of quiet.outdated()) {
    outdated.push(copy);
    if (copy.serving && --wanted <= 0) break;
  }
  updateSome(survey, outdated, budget, draft);
}

/** A replaced copy retires only from a whole group, so it must not keep the budget from the update that fills it. */
export function regroup(survey: Survey, draft: Draft) {
  if (survey.regroup) updateSome(survey, [...survey.regroup.keys()], survey.budgetBeside(0), draft);
}
