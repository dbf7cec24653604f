// Gives out vacant roles, and takes away those that cannot wait for a budget.
import type { Copy } from '../../cluster/replica.ts';
import type { Case } from '../case.ts';
import type { Draft } from '../draft.ts';
import { isFree, mayRetry } from '../needs/backoff.ts';
import { demote, promote } from '../orders.ts';
import { disqualification } from '../roles/claims.ts';
import { Contest } from '../roles/contest.ts';
import type { Duty } from './stage.ts';

type Step = (contest: Contest, draft: Draft) => boolean;

const isIdle = (copy: Copy, { survey }: Contest) => isFree(copy, survey.subject);

/** A promotion or demotion whose node went down has an unknown outcome, so it is commanded again. */
const settle: Step = (contest, draft) => {
  const copy = contest.holders.find((holder) => holder.role !== 'primary' && isIdle(holder, contest));
  if (!copy) return false;
  const motive = { reason: 'node-recovered' as const, causes: [copy.node.changedBy] };
  const isWanted = copy.role === 'promoting' && copy.serving && contest.holders.length <= contest.wanted;
  (isWanted && !disqualification(contest, copy) ? promote : demote)(draft, copy, motive);
  return true;
};

const shed: Step = (contest, draft) => {
  const active = contest.holders.filter((copy) => copy.role !== 'demoting' && copy.node.reachable);
  if (active.length <= contest.wanted) return false;
  const { workload } = contest.survey.subject;
  const order = contest.inOrder(active, (copy) => [Number(disqualification(contest, copy) !== undefined)]);
  const copy = order.slice(contest.wanted).findLast((one) => isIdle(one, contest));
  if (copy) demote(draft, copy, { reason: workload.deployed ? 'surplus' : 'undeployed', causes: [workload.changedBy] });
  // The order turns on how many primaries each node has.
  else contest.watchNodes();
  return copy !== undefined;
};

/** The hand-over of a primary whose replacement was started is part of that change, and a forced one cannot wait. */
const depose: Step = (contest, draft) => {
  for (const primary of contest.holders) {
    const motive =
      primary.role === 'primary' && isIdle(primary, contest) ? disqualification(contest, primary) : undefined;
    if (!motive || !(motive.forced || contest.survey.departureOf(primary)?.stage === 'covered')) continue;
    const successors = contest.inTransit ? [] : contest.successors(primary);
    // A rebalance has planned for the role to go to the replacement.
    const planned = motive.reason === 'rebalance' && primary.successor?.heir ? primary.successor : undefined;
    const heir = successors.find((copy) => copy.serving && isIdle(copy, contest) && copy === (planned ?? copy));
    if (!heir && !motive.forced) continue;
    demote(draft, primary, { ...motive, voluntary: heir !== undefined }, heir);
    return true;
  }
  return false;
};

const fill: Step = (contest, draft) => {
  const { survey, holders, standbys, wanted } = contest;
  const { workload } = survey.subject;
  if (holders.length >= wanted) return false;
  const { vacancy } = workload;
  const isFailover = vacancy?.reason === 'failover';
  const mayTake = (copy: Copy) =>
    isFailover ? copy.serving && mayRetry(survey.subject, copy.retry) : !(copy.yielded && survey.departureOf(copy));
  // It would be deposed at once.
  const isEvicted = (copy: Copy) => survey.departureOf(copy) !== undefined && survey.judge.evicts(copy);
  const candidates = standbys.filter((copy) => mayTake(copy) && !isEvicted(copy) && contest.isEligible(copy));
  const ahead = (copy: Copy) =>
    isFailover ? [] : [Number(!(vacancy && copy.heir)), Number(contest.isTransient(copy))];
  const best = contest.inOrder(candidates, ahead).slice(0, wanted - holders.length);
  const copy = best.find((one) => one.serving && isIdle(one, contest));
  if (!copy) {
    if (candidates.some((one) => one.serving)) contest.watchNodes();
    return false;
  }
  const motive = vacancy ?? { reason: 'vacant' as const, causes: [workload.changedBy] };
  promote(draft, copy, { ...motive, voluntary: vacancy !== undefined && !isFailover });
  return true;
};

function turn(subject: Case, draft: Draft) {
  const contest = new Contest(subject.survey);
  for (const step of [settle, shed, depose, fill]) if (step(contest, draft)) return;
}

export const roles: Duty = {
  concerns: (subject) => !subject.frozen && (subject.spec.primaries > 0 || subject.survey.hasRoles),
  turn,
};

/** A role that was lost or handed over is filled before placement can take the room for it. */
export const failover: Duty = {
  concerns: (subject) => subject.workload.vacancy !== undefined && roles.concerns(subject),
  turn,
};
