// Why a working primary should give up the role.
import type { Copy, Motive } from '../../cluster/replica.ts';
import { compareRanks } from '../choice/ranking.ts';
import type { Contest } from './contest.ts';

/** It may not keep the role where it is. With `forced`, it gives it up even if no other can take it. */
export function disqualification(contest: Contest, primary: Copy): (Motive & { forced: boolean }) | undefined {
  const { survey } = contest;
  const { drain } = primary.node;
  const departure = survey.departureOf(primary);
  const broken = contest.brokenBy(primary);
  const isDrained = drain !== undefined && !drain.soft && drain.only !== 'standbys';
  const forced =
    (isDrained && drain.force) ||
    broken.some((rule) => survey.judge.isDecisive(rule)) ||
    (departure !== undefined && survey.judge.evicts(primary));
  if (departure) return { ...departure.motive, forced };
  if (isDrained) return { reason: drain.upgrade ? 'node-upgrade' : 'drain', causes: [drain.cause], forced };
  if (broken.length === 0 && !contest.isUnfit(primary)) return undefined;
  return { reason: broken.length > 0 ? 'breaks-rule' : 'unfit', causes: [survey.judge.latestChange(primary)], forced };
}

/** A standby with a better claim to the role than this primary, which could keep it. */
export function challenge(contest: Contest, primary: Copy): { heir: Copy; motive: Motive } | undefined {
  const { survey } = contest;
  const { favourite, spec } = primary.workload;
  const { drain } = primary.node;
  const hindered = contest.hindered(primary);
  const isAsked = favourite !== undefined && !contest.holders.some((holder) => holder.node.name === favourite);
  const isSoftlyDrained = drain?.soft === true && drain.only !== 'standbys';
  if (primary.node.name === favourite || !(isAsked || isSoftlyDrained || hindered > 0 || spec.stickiness !== null))
    return undefined;
  for (const heir of contest.successors(primary)) {
    const claim = (reason: Motive['reason']) => ({
      heir,
      motive: { reason, causes: [survey.judge.latestChange(heir)] },
    });
    if (isAsked && heir.node.name === favourite) return claim('requested');
    if (contest.hindered(heir) < hindered) return claim('dependent');
    const isNoWorse =
      contest.hindered(heir) === hindered &&
      compareRanks(contest.preferences(heir, primary), contest.preferences(primary)) <= 0;
    const gain = contest.score(heir, primary) - contest.score(primary);
    if (isNoWorse && isSoftlyDrained && gain >= 0) return claim('soft-drain');
    if (isNoWorse && spec.stickiness !== null && gain > spec.stickiness) return claim('score');
  }
  return undefined;
}
