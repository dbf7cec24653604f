// Why a workload's missing replicas wait, and why its unwanted ones cannot leave.
import type { Copy } from '../../cluster/replica.ts';
import type { Hindrance } from '../../contract/commands.ts';
import { awaitPlace, relyOn } from '../agenda/awaiting.ts';
import { choose } from '../choice/choose.ts';
import { firstPlace } from '../choice/placing.ts';
import type { Request } from '../choice/request.ts';
import type { Survey } from '../needs/survey.ts';
import { disqualification } from '../roles/claims.ts';
import { Contest } from '../roles/contest.ts';
import { isGang, requestsOf, tryTogether } from './attempts.ts';
import { leavesLikeAny, requestsToLeave } from './leaving.ts';
import { halted, mayRestart } from './upkeep.ts';

/** A reason, with what was made of the request that found no node, if one did. */
export interface Finding<T> {
  count: number;
  reason: Hindrance;
  evidence?: T;
}

const ABSENCES: Hindrance[] = ['fencing', 'held', 'backoff', 'grace'];

/** Its `with` rules ask for a ready replica on the very node, and one is only starting. */
function awaitsPartner({ subject: { spec, context } }: Survey): boolean {
  const partners = spec.after.filter((name) => spec.require.some((rule) => 'with' in rule && rule.with === name));
  return partners.some((name) =>
    [...(context.cluster.workloads.get(name)?.copies ?? [])].some((copy) => copy.state === 'starting' && copy.busy),
  );
}

/** Whether some node would do but for the ceiling. */
function isHeld(request: Request): boolean {
  const uncapped = request.with({ ignoresCeiling: true });
  const choice = choose(uncapped);
  if (choice) relyOn(uncapped, choice.node);
  else awaitPlace(uncapped);
  return choice !== undefined;
}

function lackOfRoom(survey: Survey, request: Request | undefined): Hindrance {
  return awaitsPartner(survey) ? 'dependency' : request?.capped && isHeld(request) ? 'held' : 'no-room';
}

/** `pending`: the next decision will start some, so it is too early to say. */
export function whyWaiting<T>(
  survey: Survey,
  examine: (request: Request, reason: Hindrance) => T,
): Finding<T> | 'pending' | undefined {
  const { subject, needs, placeable, absent, kept, revive, obstacle } = survey;
  const away = absent && subject.spec.replicas !== 'all' ? kept.flatMap((copy) => absent.get(copy) ?? []) : [];
  const stopped = survey.idle > 0 ? [...halted(survey), ...revive] : [];
  const count = needs.length + away.length + stopped.length;
  if (count === 0) return undefined;
  const [need] = placeable;
  if (obstacle && (!need || obstacle === 'frozen')) return { count, reason: obstacle };
  if (!obstacle && stopped.some((copy) => mayRestart(copy, survey))) return 'pending';
  if (!need || (isGang(survey, need) && survey.backoff.paused > 0)) {
    return {
      count,
      reason:
        ABSENCES.find((reason) => away.includes(reason)) ??
        (stopped.some((copy) => copy.replica.copies.length > 1) ? 'fencing' : 'backoff'),
    };
  }
  const stuck = (requests: Request[]): Finding<T> => {
    const request = requests.at(-1);
    const reason = lackOfRoom(survey, request);
    return {
      count,
      reason,
      evidence: request && examine(need.node ? request.with({ node: undefined }) : request, reason),
    };
  };
  if (isGang(survey, need) || subject.workload.holds.length > 0) {
    const outcome = tryTogether(survey, isGang(survey, need) ? placeable : [need], stuck);
    return 'stuck' in outcome ? outcome.stuck : 'pending';
  }
  const fits = (need.node ? placeable : [need]).some((one) => firstPlace(requestsOf(survey, one)));
  return fits ? 'pending' : stuck(requestsOf(survey, need));
}

export interface Stranded {
  copy: Copy;
  /** The request that found no node; none for a role that no standby can take. */
  request?: Request;
}

/** The unwanted replicas that have nowhere to go, and the primaries on drained nodes that have no heir. */
export function strandedOf(survey: Survey): Stranded[] {
  const stranded: Stranded[] = [];
  let usual: { request: Request | undefined } | undefined;
  for (const { copy, stage } of survey.departures) {
    if (stage !== 'needs-place' || copy.busy) continue;
    let outcome = leavesLikeAny(survey, copy) ? usual : undefined;
    if (!outcome) {
      const requests = requestsToLeave(survey, copy);
      const found = firstPlace(requests);
      if (found) relyOn(found.request, found.arrival.node);
      else for (const request of requests) awaitPlace(request);
      outcome = { request: found ? undefined : requests.at(-1) };
      if (leavesLikeAny(survey, copy)) usual = outcome;
    }
    if (outcome.request) stranded.push({ copy, request: outcome.request });
  }
  if (!survey.hasRoles || !survey.subject.workload.deployed) return stranded;
  const contest = new Contest(survey);
  for (const copy of contest.inTransit ? [] : contest.holders) {
    const departure = survey.departureOf(copy);
    const mustGo = departure ? departure.stage !== 'needs-place' : copy.node.drain && disqualification(contest, copy);
    if (mustGo && copy.node.reachable && contest.successors(copy).length === 0) stranded.push({ copy });
  }
  return stranded;
}

export function whyBlocked<T>(
  survey: Survey,
  stranded: Stranded[],
  examine: (request: Request, reason: Hindrance) => T,
): Finding<T> | undefined {
  const { subject, obstacle, departures } = survey;
  const unbegun = departures.filter(({ stage }) => stage === 'needs-place').length;
  if (obstacle === 'frozen') return departures.length > 0 ? { count: departures.length, reason: obstacle } : undefined;
  if (unbegun > 0 && obstacle && subject.spec.stateful) return { count: unbegun, reason: obstacle };
  if (unbegun > 0 && survey.backoff.rests) return { count: unbegun, reason: 'backoff' };
  const [first] = stranded;
  if (!first)
    return unbegun > 0 && subject.context.cluster.policy.maxMoves === 0
      ? { count: unbegun, reason: 'held' }
      : undefined;
  const reason = lackOfRoom(survey, first.request);
  return { count: stranded.length, reason, evidence: first.request && examine(first.request, reason) };
}
