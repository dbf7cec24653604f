// What a rebalance may do with a replica or a role, by the allocator's own rules. Planning and issuing ask alike.
import type { Node } from '../../cluster/node.ts';
import { byIndex, type Copy } from '../../cluster/replica.ts';
import { same } from '../../cluster/size.ts';
import type { Workload } from '../../cluster/workload.ts';
import type { PlannedStep } from '../../contract/rebalance.ts';
import type { Case } from '../case.ts';
import { ROOM_FILTERS } from '../choice/filters.ts';
import { compareRanks, Ranking } from '../choice/ranking.ts';
import { Request } from '../choice/request.ts';
import type { Tally } from '../choice/tally.ts';
import type { Survey } from '../needs/survey.ts';
import { Contest } from '../roles/contest.ts';
import { isWith } from '../rules/relations.ts';
import { noWorse } from '../stages/better-place.ts';

/** It serves at its size, and nothing is under way or due for it, unless it breaks a rule and has nowhere to go. */
export function isAtRest(copy: Copy, survey: Survey): boolean {
  const { serving, busy, successor, predecessor, replica, heir, retry, size, workload, role } = copy;
  if (!serving || busy || successor || predecessor || heir || retry || replica.copies.length > 1) return false;
  const reason = survey.departureOf(copy)?.motive.reason ?? 'breaks-rule';
  return (
    reason === 'breaks-rule' && (role === 'standby' || role === 'primary') && same(size.grains, workload.size.grains)
  );
}

/** Others would have to follow a workload that they must be `with`, which no plan accounts for, so that one stays. */
export function takesPart(subject: Case): boolean {
  const { workload, spec, context } = subject;
  if (!workload.deployed || workload.fault !== undefined || subject.frozen || spec.once) return false;
  if (context.relations.mentionsOf(workload).some((one) => isWith(one) && one.by.workload.deployed)) return false;
  const { survey } = subject;
  if (survey.obstacle || survey.backoff.paused > 0) return false;
  // A stateful replica retires only from a workload that is whole.
  if (spec.stateful && survey.needs.length + survey.idle > 0) return false;
  return spec.primaries === 0 || [...workload.copies].every((copy) => isAtRest(copy, survey));
}

/** The replica that a step means: of several on the node, the highest index. */
export function copyOn(node: Node, workload: Workload, role: Copy['role'], usable: (copy: Copy) => boolean) {
  const copies = [...node.copies].filter((copy) => copy.workload === workload && copy.role === role && usable(copy));
  return copies.sort(byIndex).at(-1);
}

export const roleAtStart = ({ takes }: PlannedStep) => (takes === 'replica' ? 'standby' : 'primary');

/** Whether a node would do once others had made room on it. */
export function wantsOnlyRoom(request: Request, node: Node): boolean {
  const refusal = request.refusal(node);
  return !refusal || ROOM_FILTERS.includes(refusal.filter);
}

/** Where one replica may go for the sake of load: only where nothing that ranks ahead of load is worse. */
export class Destinations {
  readonly request: Request;
  readonly ranking: Ranking;
  readonly #isNoWorse: (node: Node) => boolean;
  readonly #score: number;

  constructor(survey: Survey, copy: Copy, withRole: boolean, tally?: Tally) {
    const isStranded = survey.departureOf(copy) !== undefined;
    this.request = new Request(survey, { replacing: copy, role: withRole ? 'rules' : undefined, tally });
    this.ranking = new Ranking(this.request);
    this.#isNoWorse = isStranded ? () => true : noWorse(copy, this.request, this.ranking).accepts;
    this.#score = isStranded ? Number.NEGATIVE_INFINITY : this.ranking.scoreOf(copy.node);
  }

  #suits(node: Node): boolean {
    // To arrive where another of its kind has left would be to shuffle.
    if (this.request.situation.census.lingering(node) > 0) return false;
    return this.#isNoWorse(node) && this.ranking.scoreOf(node) >= this.#score;
  }

  hasRoomFor(node: Node): boolean {
    return this.request.admits(node) && this.#suits(node);
  }

  mightTake(node: Node): boolean {
    return wantsOnlyRoom(this.request, node) && this.#suits(node);
  }
}

/** The role goes only to a replica with as good a claim, or it would be taken back. */
export function mayHandOver(survey: Survey, from: Copy, to: Copy): boolean {
  if (!to.node.open || from.node.name === from.workload.favourite) return false;
  const contest = new Contest(survey);
  return (
    contest.mayHandOver(from, to) &&
    contest.hindered(to) <= contest.hindered(from) &&
    compareRanks(contest.preferences(to, from), contest.preferences(from)) <= 0 &&
    contest.score(to, from) >= contest.score(from)
  );
}

/** A stateless primary would be without its role while it moved, so it moves only once it has handed over. */
export const mayTakeRoleAlong = ({ workload, node }: Copy) =>
  workload.spec.stateful && node.name !== workload.favourite;
