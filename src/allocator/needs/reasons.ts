// Why a replica is unwanted where it is: the first of these that applies.
import type { Copy, Motive } from '../../cluster/replica.ts';
import { byIndex } from '../../cluster/replica.ts';
import { largest, minus, same } from '../../cluster/size.ts';
import type { Reason } from '../../contract/commands.ts';
import { excludes } from '../choice/filters.ts';
import { breached, lacking } from '../choice/room.ts';
import { Census, Tally } from '../choice/tally.ts';
import { isStaying } from '../rules/neighbours.ts';
import { type Meaning, type Rule, Situation } from '../rules/rule.ts';
import type { Survey } from './survey.ts';

interface Ground {
  reason: Reason;
  applies(copy: Copy, judge: Judge): boolean;
}

const hasItsSize = ({ size, workload }: Copy) => same(size.grains, workload.size.grains);

/** Whether its node has the room for it to grow to the requested size. */
export function mayResize({ node, size, resizing, workload, fixedSize }: Copy, failoverReserve: boolean): boolean {
  const growth = minus(workload.size.grains, resizing ? largest(size.grains, resizing.grains) : size.grains);
  return !fixedSize && lacking(node, growth) < 0 && !(failoverReserve && breached(node, growth, node.reserve) >= 0);
}

function isDrained({ node: { drain }, role, workload }: Copy): boolean {
  if (!drain || drain.soft) return false;
  return !drain.only || (drain.only === 'standbys' && role === 'standby' && workload.spec.primaries > 0);
}

/** These apply once a move to a better place has been begun; the `improve` stage looks for one. */
const begun = (reason: Reason): Ground => ({
  reason,
  applies: ({ leaving, successor, node }) =>
    successor !== undefined && leaving?.reason === reason && (reason !== 'soft-drain' || Boolean(node.drain)),
});

export const GROUNDS: Ground[] = [
  {
    reason: 'replica-failed',
    applies: (copy, { survey }) =>
      survey.backoff.avoids(copy.node)?.replica === copy.replica.id && copy.retry !== undefined,
  },
  {
    reason: 'below-real-limits',
    applies: ({ node, size, workload, fixedSize }, { survey }) =>
      survey.subject.context.belowLimits(node, (fixedSize ? size : workload.size).grains) >= 0,
  },
  { reason: 'shares-node', applies: (copy, judge) => judge.breaks(copy, judge.survey.subject.rules.perNode) },
  {
    reason: 'wrong-size',
    applies(copy, { survey: { subject } }) {
      if (hasItsSize(copy) || subject.spec.replicas === 'all') return false;
      subject.context.watches.node(subject, copy.node);
      return !mayResize(copy, subject.context.cluster.policy.failoverReserve);
    },
  },
  { reason: 'node-upgrade', applies: (copy) => isDrained(copy) && copy.node.drain?.upgrade === true },
  { reason: 'drain', applies: isDrained },
  { reason: 'requested', applies: (copy) => copy.request !== undefined },
  begun('soft-drain'),
  {
    reason: 'exclusivity',
    applies: ({ workload, node }) =>
      workload.spec.exclusive &&
      [...node.copies].some((other) => isStaying(other) && excludes(workload, other.workload)),
  },
  { reason: 'breaks-rule', applies: (copy, judge) => judge.broken(copy).length > 0 },
  begun('breaks-rule'),
  begun('spare'),
  begun('spread'),
  begun('score'),
  begun('rebalance'),
];

const NO_RULES: Rule[] = [];
const NOBODY = new Census(new Tally());

/** Applies the grounds to the copies of one survey. */
export class Judge {
  readonly survey: Survey;
  /** The copies that could break a rule together. */
  readonly #peers: Copy[];
  #situation: Situation | undefined;
  #offenders: Map<Meaning, Set<Copy>> | undefined;

  constructor(survey: Survey, peers: Copy[]) {
    this.survey = survey;
    this.#peers = peers;
  }

  /** Why the copy is unwanted, if it is. A running task leaves only if it is forced to. */
  motive(copy: Copy): Motive | undefined {
    const { subject, backoff } = this.survey;
    for (const ground of GROUNDS) {
      if (!ground.applies(copy, this)) continue;
      const { reason } = ground;
      if (subject.spec.once && !this.evicts(copy)) return undefined;
      if (copy.successor && copy.leaving?.reason === reason) return copy.leaving;
      if (reason === 'requested' && copy.request) return { reason, causes: [copy.request.cause] };
      if ((reason === 'drain' || reason === 'node-upgrade') && copy.node.drain)
        return { reason, causes: [copy.node.drain.cause] };
      if (reason === 'replica-failed')
        return { reason, causes: [backoff.avoids(copy.node)?.cause ?? copy.node.changedBy] };
      return { reason, causes: [this.latestChange(copy)] };
    }
    return undefined;
  }

  /** Whether it must stop even with nowhere to go. */
  evicts(copy: Copy): boolean {
    if (this.survey.subject.spec.stateful) return false;
    return (
      (isDrained(copy) && copy.node.drain?.force === true) || this.broken(copy).some((rule) => this.isDecisive(rule))
    );
  }

  /** An `evict` rule waits while the workloads that it looks at are on their way somewhere. */
  isDecisive({ spec, others }: Rule): boolean {
    if (!spec.evict) return false;
    const { subject } = this.survey;
    const inTransit = (copy: Copy) => copy.busy && copy.replica.command?.issued.type !== 'stop';
    return (
      !('with' in spec) ||
      ![...(others?.members ?? [])].some((other) => other !== subject.workload && [...other.copies].some(inTransit))
    );
  }

  /** The required rules that it breaks where it is. */
  broken(copy: Copy, rules = this.survey.subject.rules.replica.require): Rule[] {
    return rules.length === 0 ? NO_RULES : rules.filter((rule) => this.breaks(copy, rule));
  }

  breaks(copy: Copy, rule: Meaning | undefined): boolean {
    if (!rule) return false;
    this.#situation ??= new Situation(this.survey.subject, NOBODY, 'resting');
    if (!rule.offenders) return !rule.holds(copy.node, this.#situation);
    this.#offenders ??= new Map();
    let offenders = this.#offenders.get(rule);
    if (!offenders) {
      offenders = new Set(rule.offenders(this.#inOrderOfKeeping(rule)));
      this.#offenders.set(rule, offenders);
    }
    return offenders.has(copy);
  }

  /** The last event about the copy's workload or node, about what its rules look at, or about the policy. */
  latestChange({ workload, node }: Copy): number {
    const { mentions, context } = this.survey.subject;
    const others = mentions.flatMap(({ selector }) => [...selector.members].map((other) => other.changedBy));
    return others.reduce(
      (a, b) => Math.max(a, b),
      Math.max(workload.changedBy, node.changedBy, context.cluster.policyChangedBy),
    );
  }

  /**
   * Those that are down or leaving anyway are the first to be named, then standbys, then the highest index. A copy has
   * a say just if it has one in where replicas arrive, or they would go round in circles: one on a node that is ruled
   * out has none, unless it is waited for.
   */
  #inOrderOfKeeping(rule: Meaning): Copy[] {
    const { replica, perNode } = this.survey.subject.rules;
    const hasSay = (copy: Copy) =>
      rule === perNode ||
      this.survey.absent?.has(copy) ||
      replica.require.every(({ fixed }) => fixed?.(copy.node) ?? true);
    const weakness = (copy: Copy) =>
      copy.successor || !copy.node.reachable
        ? 3
        : copy.request || isDrained(copy)
          ? 2
          : Number(copy.role === 'standby');
    return this.#peers.filter(hasSay).sort((a, b) => weakness(a) - weakness(b) || byIndex(a, b));
  }
}
