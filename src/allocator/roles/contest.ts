// Which of a workload's replicas should hold the primary role.
import { compareText, type Node } from '../../cluster/node.ts';
import { byIndex, type Copy } from '../../cluster/replica.ts';
import { NOTHING } from '../../cluster/size.ts';
import type { Case } from '../case.ts';
import { compareRanks, type Rank } from '../choice/ranking.ts';
import { breached, reserveAfter } from '../choice/room.ts';
import { Census, Tally } from '../choice/tally.ts';
import { Judge } from '../needs/reasons.ts';
import type { Survey } from '../needs/survey.ts';
import { followersOf, mayRunOn, stranded } from '../rules/followers.ts';
import { isStaying } from '../rules/neighbours.ts';
import { isApart, roleIn } from '../rules/relations.ts';
import { type Rule, Situation } from '../rules/rule.ts';

export class Contest {
  readonly survey: Survey;
  /** How many primaries it should have. */
  readonly wanted: number;
  /** The copies that have the role, or may have it, since a command about it is unanswered. */
  readonly holders: Copy[];
  /** The standbys that run, or soon will. */
  readonly standbys: Copy[];
  readonly #subject: Case;
  readonly #followers: Map<Case, string>;
  /** Those that must be apart from the primary. */
  readonly #avoiders: Case[];
  readonly #judge: Judge;

  constructor(survey: Survey) {
    const { subject } = survey;
    const { workload, spec, context, rules } = subject;
    const copies = [...workload.copies];
    this.survey = survey;
    this.#subject = subject;
    this.wanted = Math.min(spec.primaries, survey.wanted);
    this.holders = copies.filter((copy) => copy.role !== 'standby');
    const runs = (copy: Copy) => copy.serving || (copy.state === 'starting' && copy.busy && copy.node.reachable);
    this.standbys = copies.filter((copy) => copy.role === 'standby' && !copy.ending && !copy.movingAway && runs(copy));
    this.#followers = followersOf(subject, (mention) => roleIn(mention) === 'primary');
    const mentions = context.relations.mentionsOf(workload);
    this.#avoiders = mentions
      .filter((one) => isApart(one) && roleIn(one) === 'primary' && !one.rule?.spec.for && one.by.workload.deployed)
      .map(({ by }) => by);
    this.#judge = new Judge(
      survey,
      this.holders.filter((copy) => copy.role !== 'demoting' && copy.node.reachable),
    );
    if (this.#avoiders.length > 0 || [...this.#followers.values()].some((per) => per !== 'node'))
      context.watches.anything(subject);
    else if (this.#followers.size > 0 || rules.both.all.some((rule) => 'apart' in rule.spec)) this.watchNodes();
  }

  /** The answer turns on the room on its nodes. */
  watchNodes() {
    const subject = this.#subject;
    for (const { node } of subject.workload.copies) subject.context.watches.node(subject, node);
  }

  /** The required rules for the role that a working primary breaks. */
  brokenBy(primary: Copy): Rule[] {
    return this.#judge.broken(primary, this.#subject.rules.role.require);
  }

  isUnfit({ node, workload }: Copy): boolean {
    return (workload.scores?.get(node) ?? 0) < 0;
  }

  /** Whether a standby may be promoted, once the role that `from` has is vacant. */
  isEligible(copy: Copy, from?: Copy): boolean {
    const { node, workload, heir } = copy;
    if (this.isUnfit(copy) || (this.survey.backoff.avoids(node)?.replica === copy.replica.id && copy.retry))
      return false;
    if (node.drain?.force && node.drain.only !== 'standbys') return false;
    const { require } = this.#subject.rules.role;
    const situation = require.length > 0 ? this.#situation(copy, from, 'arriving') : undefined;
    if (situation && !require.every((rule) => rule.holds(node, situation))) return false;
    const { grains } = workload.primarySize;
    if (grains.length > 0) this.#subject.context.watches.node(this.#subject, node);
    // An heir holds the room already, but its node may have shrunk since.
    return grains.every((wanted, resource) => wanted === 0 || node.free(resource) >= (heir ? 0 : wanted));
  }

  /** It is leaving, or would have to hand the role on. */
  isTransient(copy: Copy): boolean {
    return this.survey.departureOf(copy) !== undefined || copy.node.drain !== undefined;
  }

  /** Whether giving it the role would create or worsen a breach of the failover reserve, on any node. */
  breaches(copy: Copy, from?: Copy): boolean {
    const { reserves, context, workload } = this.#subject;
    if (!reserves || !context.cluster.policy.failoverReserve || copy.heir) return false;
    this.watchNodes();
    const { grains } = workload.primarySize;
    const own = reserveAfter(copy.node, { grains, gains: [], loses: from?.node });
    if (breached(copy.node, grains, own) >= 0) return true;
    const shift = { grains, gains: [copy.node], loses: from?.node };
    return [...workload.copies].some(
      (other) =>
        other !== copy &&
        other.role === 'standby' &&
        !other.ending &&
        other.node.reachable &&
        breached(other.node, NOTHING, reserveAfter(other.node, shift)) >= 0,
    );
  }

  /** How many dependents could not run with the primary on this node. */
  hindered({ node, role, heir, workload }: Copy): number {
    const taken = role === 'standby' && !heir ? workload.primarySize.grains : NOTHING;
    return stranded(this.#followers, node, taken) + this.#avoiders.filter((avoider) => isPinned(avoider, node)).length;
  }

  /** 1 for each `prefer` rule for primaries that is given up. */
  preferences(copy: Copy, from?: Copy): Rank {
    const { prefer } = this.#subject.rules.role;
    return prefer.map((rule) => Number(!rule.holds(copy.node, this.#situation(copy, from, 'resting'))));
  }

  /** Its promotion score, with the scores of its workload and of those that must be with the primary. */
  score(copy: Copy, from?: Copy): number {
    const { workload, rules } = this.#subject;
    // A score for being near a workload that follows this one in turn would have the two chase each other.
    const isMutual = (rule: Rule) =>
      [...(rule.others?.members ?? [])].some(
        (other) =>
          other !== workload &&
          this.#subject.context.caseOf(other).mentions.some(({ selector }) => selector.members.has(workload)),
      );
    const own = rules.both.scores.filter(
      (rule) => !isMutual(rule) && rule.holds(copy.node, this.#situation(copy, from, 'resting')),
    );
    const inherited = [...this.#followers.keys()].flatMap((follower) =>
      follower.rules.replica.scores.filter((rule) => rule.fixed?.(copy.node)),
    );
    return [...own, ...inherited].reduce(
      (sum, rule) => sum + (rule.spec.weight ?? 0),
      workload.scores?.get(copy.node) ?? 0,
    );
  }

  /** The best first. `ahead` outranks everything. */
  inOrder(copies: Copy[], ahead: (copy: Copy) => Rank, from?: Copy): Copy[] {
    if (copies.length < 2) return copies;
    const { favourite } = this.#subject.workload;
    const rankOf = (copy: Copy) => [
      ...ahead(copy),
      Number(copy.node.name !== favourite),
      this.hindered(copy),
      ...this.preferences(copy, from),
      0 - this.score(copy, from),
      Number(!copy.heir),
      Number(!copy.serving),
      Number(copy.role === 'standby' && this.breaches(copy, from)),
      copy.node.primaries,
    ];
    return copies
      .map((copy) => ({ copy, rank: rankOf(copy) }))
      .sort(
        (a, b) =>
          compareRanks(a.rank, b.rank) || compareText(a.copy.node.name, b.copy.node.name) || byIndex(a.copy, b.copy),
      )
      .map(({ copy }) => copy);
  }

  /** Whether a working primary may hand over to this standby, now or once it is ready. */
  mayHandOver(from: Copy, to: Copy): boolean {
    return !this.isTransient(to) && this.isEligible(to, from) && !this.breaches(to, from);
  }

  /** The standbys that a working primary could hand over to, the best first. */
  successors(from: Copy): Copy[] {
    return this.inOrder(
      this.standbys.filter((copy) => this.mayHandOver(from, copy)),
      () => [],
      from,
    );
  }

  /** Whether a role is being handed over or given out. */
  get inTransit(): boolean {
    return this.holders.some((copy) => copy.role !== 'primary' && copy.node.reachable);
  }

  #situation(copy: Copy, from: Copy | undefined, moment: Situation['moment']): Situation {
    const others = this.holders.filter((holder) => holder !== copy && holder !== from);
    return new Situation(this.#subject, new Census(new Tally(others.map(({ node }) => node))), moment);
  }
}

/** It can run on this node, and on no other. */
function isPinned(avoider: Case, node: Node): boolean {
  if (!mayRunOn(avoider, node)) return false;
  if (avoider.frozen) return [...avoider.workload.copies].some((copy) => copy.node === node && isStaying(copy));
  for (const other of avoider.context.index.view(avoider.rules.replica).leaves.keys())
    if (other !== node && other.open) return false;
  return true;
}
