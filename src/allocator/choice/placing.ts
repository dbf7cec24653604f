// From "this replica needs a node" to the command that puts it there.
import type { Copy } from '../../cluster/replica.ts';
import type { Draft } from '../draft.ts';
import type { Survey } from '../needs/survey.ts';
import { type Arrival, move, type Purpose, startNew } from '../orders.ts';
import { Contest } from '../roles/contest.ts';
import { type Choice, choose } from './choose.ts';
import { Request, type Terms } from './request.ts';

/** Whether a role is vacant, or about to be, and no other replica could take it. */
function needsHeir(survey: Survey, replacing: Copy | undefined): boolean {
  const { spec, reserves, rules, workload, context } = survey.subject;
  if (spec.primaries === 0) return false;
  if (
    !reserves &&
    rules.role.all.length === 0 &&
    !workload.scores &&
    context.relations.mentionsOf(workload).length === 0
  )
    return false;
  const contest = new Contest(survey);
  const others = contest.holders.filter((holder) => holder !== replacing).length;
  if (others >= contest.wanted) return false;
  const able = (copy: Copy) =>
    replacing?.role === 'primary' ? contest.mayHandOver(replacing, copy) : contest.isEligible(copy);
  return others + contest.standbys.filter((copy) => copy !== replacing && able(copy)).length < contest.wanted;
}

/** The ways to ask for a node, the most demanding first. */
export function requestsFor(survey: Survey, terms: Terms): Request[] {
  if (!needsHeir(survey, terms.replacing)) return [new Request(survey, terms)];
  const { reserves, workload } = survey.subject;
  const roles: Terms['role'][] = ['rules'];
  // A primary that leaves must have a place for the role, and a first replica is of no use without the room for it.
  if (terms.replacing?.role !== 'primary') {
    if (reserves) roles.push('room');
    if (!reserves || workload.copies.size > 0) roles.push(undefined);
  }
  return roles.map((role) => new Request(survey, { ...terms, role }));
}

export const arrivalOf = ({ node, why }: Choice, { role, subject }: Request): Arrival => ({
  node,
  why,
  heir: role !== undefined && subject.reserves,
});

export function firstPlace(requests: Request[]): { request: Request; arrival: Arrival } | undefined {
  for (const request of requests) {
    const choice = choose(request);
    if (choice) return { request, arrival: arrivalOf(choice, request) };
  }
  return undefined;
}

const indexes = new WeakMap<Survey, Iterator<number, never>>();

/**
 * Puts a replica on a node, in place of another if one is given: a stateless one moves, and a stateful one gets a
 * replacement, which the `upkeep` stage follows with its retirement. The survey stays good for placing more.
 */
export function place(
  draft: Draft,
  survey: Survey,
  arrival: Arrival,
  purpose: Purpose,
  { replacing, group }: { replacing?: Copy; group?: number },
) {
  const { workload, spec } = survey.subject;
  if (replacing && !spec.stateful) move(draft, replacing, arrival, purpose);
  else {
    const free = indexes.get(survey) ?? workload.freeIndexes();
    indexes.set(survey, free);
    const joins = group ?? (replacing && (survey.regroup?.get(replacing) ?? replacing.group)) ?? 0;
    startNew(draft, workload, arrival, purpose, { index: free.next().value, group: joins, replacing });
  }
  if (replacing) survey.release(replacing);
  survey.tally.add(arrival.node);
  survey.placed.push(arrival.node);
}
