// Begins the next steps of a plan. Each is judged anew by the rules, on the cluster as it is now.
import type { Rebalance } from '../../cluster/fold/rebalance.ts';
import type { Node } from '../../cluster/node.ts';
import type { Copy } from '../../cluster/replica.ts';
import type { PlannedStep } from '../../contract/rebalance.ts';
import type { Agenda } from '../agenda/agenda.ts';
import type { Case } from '../case.ts';
import { place } from '../choice/placing.ts';
import type { Context } from '../context.ts';
import type { Draft } from '../draft.ts';
import { demote, type Purpose } from '../orders.ts';
import { hasBudget } from '../stages/stage.ts';
import { diskOf } from './rehearsal.ts';
import { copyOn, Destinations, isAtRest, mayHandOver, mayTakeRoleAlong, roleAtStart, takesPart } from './verdicts.ts';

/** How many waiting steps one decision looks past. */
const LOOK_AHEAD = 128;
/** After so many plans, steps that the cluster has changed under are dropped, so that a rebalance always ends. */
const MOST_PLANS = 4;

const isChanging = ({ copies }: Node) => [...copies].some((copy) => copy.busy || copy.workload.moving > 0);

function begin(step: PlannedStep, subject: Case, [from, to]: [Node, Node], purpose: Purpose, draft: Draft): boolean {
  if (!takesPart(subject) || subject.survey.budget <= 0) return false;
  const { survey, workload, spec } = subject;
  const usable = (copy: Copy) => isAtRest(copy, survey);
  const copy = copyOn(from, workload, roleAtStart(step), usable);
  if (!copy) return false;
  if (step.takes === 'role') {
    const heir = copyOn(to, workload, 'standby', usable);
    if (!heir || !mayHandOver(survey, copy, heir)) return false;
    demote(draft, copy, purpose, heir);
    return true;
  }
  const heir = step.takes === 'both';
  if (spec.replicas === 'all' || diskOf(copy) > (step.disk ?? 0) || (heir && !mayTakeRoleAlong(copy))) return false;
  const destinations = new Destinations(survey, copy, heir);
  if (!destinations.hasRoomFor(to)) return false;
  place(draft, survey, { node: to, why: destinations.ranking.why(to), heir }, purpose, { replacing: copy });
  return true;
}

/**
 * A step may begin while earlier ones are under way, but never ahead of an earlier one on any of its nodes. So once
 * those are done, its nodes are as the plan saw them. Returns when a step that waits for a node to settle is due.
 */
export function advance(context: Context, agenda: Agenda, rebalance: Rebalance, draft: Draft): number {
  const { cluster, index } = context;
  const purpose: Purpose = { reason: 'rebalance', causes: [rebalance.cause], voluntary: true };
  const data: { begun: number[]; dropped: number[] } = { begun: [], dropped: [] };
  const spokenFor = new Set<Node>();
  let [due, waiting, isOutdated] = [Number.POSITIVE_INFINITY, 0, false];
  for (const [i, step] of rebalance.steps.entries()) {
    if (waiting >= LOOK_AHEAD || isOutdated || draft.isFull || !hasBudget(cluster)) break;
    const workload = cluster.workloads.get(step.workload);
    const [from, to] = [cluster.nodes.get(step.from), cluster.nodes.get(step.to)];
    // Where a workload's primaries are bears on the reserve of all its nodes.
    const partners = workload?.spec.primaries ? [...workload.copies].map(({ node }) => node) : [];
    const nodes = [from ?? [], to ?? [], partners].flat();
    const settles = to?.open ? index.settlesAt(to) : cluster.now;
    if (settles > cluster.now) due = Math.min(due, settles);
    const isNext = settles <= cluster.now && !nodes.some((node) => spokenFor.has(node));
    if (isNext && workload && from && to && begin(step, context.caseOf(workload), [from, to], purpose, draft)) {
      data.begun.push(i);
      agenda.settle();
    } else if (!isNext || (workload?.moving ?? 0) > 0 || nodes.some(isChanging)) {
      waiting++;
      for (const node of nodes) spokenFor.add(node);
    } else if (rebalance.outdated + 1 < MOST_PLANS) isOutdated = true;
    else data.dropped.push(i);
  }
  if (data.begun.length + data.dropped.length > 0) draft.note({ type: 'rebalance.advanced', data });
  if (isOutdated) draft.note({ type: 'rebalance.outdated', data: {} });
  else if (rebalance.steps.length === 0) draft.note({ type: 'rebalance.ended', data: {} });
  return due;
}
