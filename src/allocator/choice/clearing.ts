// Finds the replicas to move, or else to stop, so that one that fits nowhere can be placed.
import { byName, type Node } from '../../cluster/node.ts';
import { byIndex, type Copy } from '../../cluster/replica.ts';
import { at, fitsIn } from '../../cluster/size.ts';
import type { Workload } from '../../cluster/workload.ts';
import { askedAgain } from '../agenda/awaiting.ts';
import type { Case } from '../case.ts';
import { mayRetry } from '../needs/backoff.ts';
import type { Survey } from '../needs/survey.ts';
import { isWith } from '../rules/relations.ts';
import { type Choice, choose } from './choose.ts';
import { isDeparting, isMovable, isPreemptible } from './reach.ts';
import { Request } from './request.ts';
import { shortfall } from './room.ts';
import type { Tally } from './tally.ts';
import { Trial } from './trial.ts';

/** Of the nodes that come closest to fitting, so many are tried. */
const MOST_NODES = 64;
const MOST_MOVE_ATTEMPTS = 16;

export interface Clearing {
  node: Node;
  /** With a choice it moves there; without, it is preempted. */
  victims: { copy: Copy; choice?: Choice }[];
}

/** How much of what the node lacks a copy would give up: 1 for each resource that it covers in full. */
function relief(copy: Copy, { grains }: Request): number {
  const shares = grains.map((wanted, resource) => {
    const lack = wanted - copy.node.free(resource);
    return wanted > 0 && lack > 0 ? Math.min(1, at(copy.charged, resource) / lack) : 0;
  });
  return shares.sort().reduce((sum, share) => sum + share, 0);
}

const bulk = ({ charged, node }: Copy) =>
  charged.reduce((most, grains, resource) => Math.max(most, grains / (at(node.limit, resource) || 1)), 0);

/** Lifts candidates until the request passes, then puts back each that it passes without. */
function fewestVictims(request: Request, node: Node, candidates: Copy[]): Copy[] | undefined {
  const ordered = candidates
    .map((copy) => ({ copy, relief: relief(copy, request), priority: copy.workload.spec.priority }))
    .sort(
      (a, b) =>
        b.relief - a.relief ||
        a.priority - b.priority ||
        bulk(a.copy) - bulk(b.copy) ||
        byName(a.copy.workload, b.copy.workload) ||
        byIndex(b.copy, a.copy),
    )
    .map(({ copy }) => copy);
  const departing = [...node.copies].filter(isDeparting);
  const suffices = (victims: Copy[]) =>
    Trial.run(request.context, (trial) => {
      for (const copy of [...departing, ...victims]) trial.lift(copy);
      return request.with({}).admits(node);
    });
  if (suffices([])) return [];
  let victims = Trial.run(request.context, (trial) => {
    for (const copy of departing) trial.lift(copy);
    const last = ordered.findIndex((copy) => {
      trial.lift(copy);
      return request.with({}).admits(node);
    });
    return last < 0 ? undefined : ordered.slice(0, last + 1);
  });
  for (const copy of victims?.slice(0, -1).reverse() ?? []) {
    const without = victims?.filter((other) => other !== copy) ?? [];
    if (suffices(without)) victims = without;
  }
  return victims;
}

/** Finds each victim a place while the room is held; or names the one that has none. */
function rehouse(request: Request, node: Node, victims: Copy[]): Clearing | Copy {
  const { context, workload, role } = request;
  const surveys = victims.map((copy) => context.caseOf(copy.workload).survey);
  for (const survey of surveys) context.watches.workload(request.subject, survey.subject);
  const tallies = new Map<Survey, Tally>(surveys.map((survey) => [survey, survey.tally.copy()]));
  const outcome = Trial.run(context, (trial) => {
    trial.place(workload, node, Boolean(role));
    const moves: Clearing['victims'] = [];
    for (const copy of victims) {
      const { survey } = context.caseOf(copy.workload);
      const tally = tallies.get(survey);
      const choice = choose(new Request(survey, { replacing: copy, tally, accepts: (other) => other !== node }));
      if (!choice) return copy;
      trial.place(copy.workload, choice.node);
      if (survey.counts(copy)) tally?.release(node);
      tally?.add(choice.node);
      moves.push({ copy, choice });
    }
    return { node, victims: moves };
  });
  return 'victims' in outcome && !bringsRelief(request, outcome) ? (victims[0] ?? outcome) : outcome;
}

/** Where the victims go may matter too: within their zone, they stay under its ceiling and its rules. */
function bringsRelief(request: Request, { node, victims }: Clearing): boolean {
  return Trial.run(request.context, (trial) => {
    for (const copy of [...node.copies].filter(isDeparting)) trial.lift(copy);
    for (const { copy, choice } of victims) if (choice) trial.alter(copy, choice.node, copy.role);
    return request.with({}).admits(node);
  });
}

function byMoving(request: Request, nodes: Node[]): Clearing | undefined {
  const { relations, reach, cluster } = request.context;
  const { mostRoom } = reach;
  const stuck = new Set<Copy>();
  const mayMove = (copy: Copy) =>
    isMovable(copy) &&
    !stuck.has(copy) &&
    copy.workload !== request.workload &&
    copy.replica.copies.length === 1 &&
    fitsIn(copy.workload.size.grains, mostRoom) &&
    !relations.mentionsOf(copy.workload).some(isWith);
  const planFor = (node: Node) => {
    const victims = fewestVictims(request, node, [...node.copies].filter(mayMove));
    return victims ? [{ node, victims }] : [];
  };
  let plans = cluster.policy.maxMoves > 0 ? nodes.flatMap(planFor) : [];
  for (let attempt = 0; attempt < MOST_MOVE_ATTEMPTS; attempt++) {
    const [plan, ...others] = plans.sort((a, b) => a.victims.length - b.victims.length);
    if (!plan) return undefined;
    const outcome = rehouse(request, plan.node, plan.victims);
    if ('victims' in outcome) return outcome;
    for (const copy of outcome.workload.copies) stuck.add(copy);
    plans = [...others, ...planFor(plan.node)];
  }
  return undefined;
}

/** The workloads that it cannot start or stay without, directly or in turn. */
function prerequisitesOf(subject: Case): Set<Workload> {
  const needed = new Set([subject.workload]);
  for (const workload of needed)
    for (const mention of subject.context.caseOf(workload).mentions)
      if (!mention.rule || isWith(mention)) for (const other of mention.selector.members) needed.add(other);
  return needed;
}

function byPreempting(request: Request, nodes: Node[]): Clearing | undefined {
  const { priority } = request.workload.spec;
  // While a zone is lost, a workload's first replica is never given up for another's further one.
  const isFirst = (copy: Copy) => ![...copy.workload.copies].some((other) => other.serving && byIndex(other, copy) < 0);
  const isFurther =
    request.context.lostZones.length > 0 && request.cluster.policy.zoneLoss === 'tiered' && request.isFurther;
  // To stop what it needs would leave it waiting for that, which would then start again in the same room.
  const needed = prerequisitesOf(request.subject);
  const mayStop = (copy: Copy) =>
    isPreemptible(copy, priority) &&
    !needed.has(copy.workload) &&
    !(isFurther && isFirst(copy)) &&
    mayRetry(request.subject, copy.retry);
  const plans = nodes.flatMap((node) => {
    const victims = fewestVictims(request, node, [...node.copies].filter(mayStop));
    const highest = victims?.reduce(
      (most, copy) => Math.max(most, copy.workload.spec.priority),
      Number.NEGATIVE_INFINITY,
    );
    return victims ? [{ node, victims, highest: highest ?? 0 }] : [];
  });
  const [best] = plans.sort((a, b) => a.victims.length - b.victims.length || a.highest - b.highest);
  return best && { node: best.node, victims: best.victims.map((copy) => ({ copy })) };
}

/**
 * A clearing without victims means that replicas which are leaving anyway will make the room. If no node is even
 * `promising`, the workload is set to be woken when one might be. Otherwise that is up to the caller.
 */
export function findClearing(
  request: Request,
  { moves } = { moves: true },
): { promising: boolean; clearing?: Clearing } {
  const { context, subject, grains, rules, terms } = request;
  const { priority } = subject.spec;
  const mayPreempt = context.reach.mightPreempt(priority) && !request.survey.backoff.rests;
  // Moves take nothing out of a zone for certain, so only stopping a replica helps against the ceiling.
  const isPromising = (asked: Request, node: Node) =>
    (terms.node ?? node) === node &&
    !asked.refusal(node, true) &&
    (!asked.exceedsCeiling(node.zone) || [...node.copies].some((copy) => isPreemptible(copy, priority)));
  const isShutOut =
    request.capped &&
    !mayPreempt &&
    [...request.view.pools.values()].every((pool) => !pool.best(1) || request.exceedsCeiling(pool.zone));
  const nodes = isShutOut ? [] : context.reach.nodesFor(grains, priority).filter((node) => isPromising(request, node));
  if (nodes.length === 0) {
    const suits = (node: Node) => isPromising(askedAgain(request), node);
    if (!isShutOut) context.watches.opening(subject, { rules, grains, priority, suits });
    return { promising: false };
  }
  // No move could begin, and a clearing is sought anew when one can.
  if (!mayPreempt && request.cluster.moving >= request.cluster.policy.maxMoves) return { promising: true };
  const nearest = nodes
    .map((node) => ({ node, shortfall: shortfall(node, request.grains) }))
    .sort((a, b) => a.shortfall - b.shortfall || byName(a.node, b.node))
    .slice(0, MOST_NODES)
    .map(({ node }) => node);
  const moved = moves ? byMoving(request, nearest) : undefined;
  return { promising: true, clearing: moved ?? (mayPreempt ? byPreempting(request, nearest) : undefined) };
}
