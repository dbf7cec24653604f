import type { Cluster } from '../../cluster/cluster.ts';
import { byName, type Node, type Zone } from '../../cluster/node.ts';
import type { Copy } from '../../cluster/replica.ts';
import { NOTHING, plus, type Vector } from '../../cluster/size.ts';
import type { Workload } from '../../cluster/workload.ts';
import type { Case } from '../case.ts';
import type { Context } from '../context.ts';
import type { Survey } from '../needs/survey.ts';
import { isSeated } from '../rules/neighbours.ts';
import { isApart, type Mention, roleIn } from '../rules/relations.ts';
import { type Rule, Situation } from '../rules/rule.ts';
import type { RuleSet } from '../rules/rulebook.ts';
import { choose } from './choose.ts';
import { FILTERS, type Filter } from './filters.ts';
import { breached, reserveAfter } from './room.ts';
import { Census, Tally } from './tally.ts';
import type { View } from './view.ts';

const NO_COPIES: Copy[] = [];
/** Shares are ratios of whole numbers, and the ceiling is a decimal; this absorbs the rounding of both. */
const ROUNDING = 1e-12;

export interface Terms {
  /** The copy whose place it takes, which the rules leave out. */
  replacing?: Copy;
  /** It replaces a failure, so it may use a spare. */
  failure?: boolean;
  /** It is to take the role: it needs the `room` for that, or the room and a node that the `rules` for it allow. */
  role?: 'room' | 'rules';
  /** The only node that will do. */
  node?: Node;
  /** It is optional, so it goes only to a node that has settled. */
  optional?: boolean;
  /** Further nodes are passed over. */
  accepts?: (node: Node) => boolean;
  /** Where the workload's replicas are, if a trial has put them elsewhere than the survey says. */
  tally?: Tally;
  /** Asks whether a domain is eligible, which `spread` rules cannot have a say in. */
  ignoresSkew?: boolean;
  /** Asks whether the ceiling is all that holds it back. */
  ignoresCeiling?: boolean;
}

export interface Refusal {
  node: Node;
  filter: Filter;
  cause: string;
}

/** The question where one replica could go. Deciding, explaining and counting capacity all ask it. */
export class Request {
  readonly subject: Case;
  readonly survey: Survey;
  readonly context: Context;
  readonly cluster: Cluster;
  readonly workload: Workload;
  readonly terms: Terms;
  readonly replacing: Copy | undefined;
  readonly failure: boolean;
  readonly role: Terms['role'];
  readonly rules: RuleSet;
  /** What it takes of a node. */
  readonly grains: Vector;
  readonly situation: Situation;
  /** Nodes on which it failed, and when each is tried again. */
  readonly shunned: ReadonlyMap<string, number> | undefined;
  /** The workload has another replica running. */
  readonly isFurther: boolean;
  /** A zone is lost, and this replica may fill the others only to the ceiling. */
  readonly capped: boolean;
  /** Other workloads' required `apart` rules that keep this one away. */
  readonly guards: Mention[];
  readonly view: View;
  /** The workload's other copies, if where they are bears on the failover reserve. */
  readonly #partners: Copy[];
  #roleSituation: Situation | undefined;
  #guarded: Map<Mention, Set<string | undefined>> | undefined;

  constructor(survey: Survey, terms: Terms = {}) {
    const { subject } = survey;
    const { context, workload, rules } = subject;
    const { replacing, role, tally = survey.tally } = terms;
    this.subject = subject;
    this.survey = survey;
    this.context = context;
    this.cluster = context.cluster;
    this.workload = workload;
    this.terms = terms;
    this.replacing = replacing;
    this.failure = terms.failure ?? false;
    this.role = role;
    this.rules = role === 'rules' ? rules.both : rules.replica;
    this.grains = role ? plus(workload.size.grains, workload.primarySize.grains) : workload.size.grains;
    const census = new Census(tally, replacing && survey.counts(replacing) ? replacing.node : undefined);
    this.situation = new Situation(subject, census, 'arriving', (accepts) => this.#couldTake(accepts));
    this.shunned = survey.backoff.shunned;
    this.isFurther = tally.total - survey.idle - Number(replacing?.serving ?? false) > 0;
    this.capped = survey.zoneLoss === 'tiered' && this.isFurther && !terms.ignoresCeiling;
    const mentions = context.relations.mentionsOf(workload);
    this.guards = mentions.length > 0 ? mentions.filter((one) => isApart(one) && roleIn(one) !== 'primary') : mentions;
    this.view = context.index.view(this.rules, workload.spec.spread.includes('node') ? tally : undefined);
    this.#partners = subject.reserves
      ? [...workload.copies].filter((copy) => copy !== replacing && isSeated(copy) && !copy.ending)
      : NO_COPIES;
  }

  /** The same question on other terms. */
  with(terms: Terms): Request {
    return new Request(this.survey, { ...this.terms, ...terms });
  }

  /** The first filter that refuses the node. With `firm`, only those that no other replica's leaving could lift. */
  refusal(node: Node, firm = false): Refusal | undefined {
    for (const filter of FILTERS) {
      const cause = firm && filter.yields ? undefined : filter.refuses(node, this);
      if (cause) return { node, filter, cause };
    }
    return undefined;
  }

  admits(node: Node): boolean {
    const { node: only = node, optional, accepts } = this.terms;
    if (only !== node || (optional && this.context.index.settlesAt(node) > this.cluster.now)) return false;
    return (!accepts || accepts(node)) && !this.refusal(node);
  }

  situationFor(rule: Rule): Situation {
    if (!rule.spec.for) return this.situation;
    const leaders = () =>
      [...this.workload.copies].filter((copy) => copy.leads && copy !== this.replacing).map(({ node }) => node);
    this.#roleSituation ??= new Situation(this.subject, new Census(new Tally(leaders())), 'arriving');
    return this.#roleSituation;
  }

  holds(rule: Rule, node: Node): boolean {
    return (this.terms.ignoresSkew === true && 'spread' in rule.spec) || rule.holds(node, this.situationFor(rule));
  }

  /** A required rule that the node breaks: an `apart`, or else one of the others. */
  brokenRule(node: Node, apart: boolean): Rule | undefined {
    if (!apart && !this.view.leaves.has(node)) return this.rules.require.find((rule) => rule.fixed?.(node) === false);
    for (const rule of this.rules.live) if ('apart' in rule.spec === apart && !this.holds(rule, node)) return rule;
    return undefined;
  }

  /** The only nodes on which a rule can hold, if it can name them and they are no more than `most`. */
  onlyNodesFor(rule: Rule, most?: number): Node[] | undefined {
    const domains = rule.only?.(this.situationFor(rule));
    return domains && this.context.index.domains.nodesOfAll(rule.per ?? 'node', domains, most);
  }

  /** A workload near the node that must be apart from this one. */
  guardAt(node: Node): Workload | undefined {
    if (this.guards.length === 0) return undefined;
    const guards = this.guards.filter((guard) =>
      this.#domainsGuardedBy(guard).has(node.domain(guard.rule?.per ?? 'node')),
    );
    return guards.map(({ by }) => by.workload).sort(byName)[0];
  }

  /** The failover reserve that the node would keep. */
  reserveOn(node: Node): Vector {
    if (this.role || this.#partners.length === 0) return node.reserve;
    const gains = this.#partners.filter((copy) => copy.leads).map((copy) => copy.node);
    return reserveAfter(node, { grains: this.workload.primarySize.grains, gains });
  }

  /** A standby's node that could not take over from a primary on this one. */
  overtaxed(node: Node): Node | undefined {
    if (!this.role) return undefined;
    const shift = { grains: this.workload.primarySize.grains, gains: [node] };
    return this.#partners.find(
      (copy) => !copy.leads && breached(copy.node, NOTHING, reserveAfter(copy.node, shift)) >= 0,
    )?.node;
  }

  /** How full the zone would be, over the nodes that the workload may use. */
  zoneFill(zone: Zone): number {
    return this.context.index.zoneLoads(this.subject.rules.replica).fill(zone, this.grains);
  }

  exceedsCeiling(zone: Zone): boolean {
    if (!this.capped || (this.replacing?.serving && this.replacing.node.zone === zone)) return false;
    return this.zoneFill(zone) > this.cluster.policy.ceiling + ROUNDING;
  }

  #couldTake(accepts: (node: Node) => boolean): boolean {
    const { replacing, failure, survey } = this;
    // The node that a replica leaves of its own accord could take it back.
    if (replacing?.node.open && !failure && !survey.departureOf(replacing) && accepts(replacing.node)) return true;
    return choose(this.with({ accepts, ignoresSkew: true, optional: false, node: undefined })) !== undefined;
  }

  #domainsGuardedBy(guard: Mention): Set<string | undefined> {
    this.#guarded ??= new Map();
    const known = this.#guarded.get(guard);
    if (known) return known;
    const { copies, holds } = guard.by.workload;
    const forRole = guard.rule?.spec.for;
    const present = [
      ...[...copies].filter((copy) => isSeated(copy) && (!forRole || copy.leads)),
      ...(forRole ? [] : holds),
    ];
    const domains = new Set(present.map(({ node }) => node.domain(guard.rule?.per ?? 'node')));
    this.#guarded.set(guard, domains);
    return domains;
  }
}
