import { isOfKind, KINDS, type Kind, type RuleSpec } from '../../contract/rules.ts';
import type { Case } from '../case.ts';
import * as kinds from './kinds.ts';
import { atMost } from './limit.ts';
import type { Meaning, Rule, RuleKind } from './rule.ts';

const MEANINGS: { [K in Kind]: RuleKind<K> } = kinds;

const meaningAs = <K extends Kind>(kind: K, spec: object, subject: Case) =>
  isOfKind(spec, kind) ? MEANINGS[kind](spec, subject) : undefined;

function compile(spec: RuleSpec, subject: Case): Rule {
  for (const kind of KINDS) {
    const meaning = meaningAs(kind, spec, subject);
    if (meaning) return { ...meaning, spec };
  }
  throw new Error(`no rule is of the kind ${JSON.stringify(spec)}`);
}

/** Wishes about named nodes differ for every workload, and each would cost a view of the whole cluster. */
function keptOutOfIndex(rule: Rule): Rule {
  const { spec } = rule;
  const test = 'match' in spec ? spec.match : 'avoid' in spec ? spec.avoid : [];
  const named = Array.isArray(test) ? undefined : test.node;
  if (named === undefined || (typeof named === 'object' && !Array.isArray(named))) return rule;
  const names = [named].flat().map(String);
  return { ...rule, fixed: undefined, only: 'match' in spec ? () => names : undefined };
}

/** The rules that bind a placement. */
export class RuleSet {
  readonly require: Rule[];
  readonly prefer: Rule[];
  readonly scores: Rule[];
  /** The required ones that must be asked at each placement. */
  readonly live: Rule[];
  /** Equal for rule sets that sort the nodes alike, so that they share a view of the index. */
  readonly signature: string;

  constructor(require: Rule[], prefer: Rule[], scores: Rule[]) {
    this.require = require;
    this.prefer = prefer;
    this.scores = scores;
    this.live = require.filter((rule) => !rule.fixed);
    const fixed = [require, prefer, scores].map((rules) => rules.filter((rule) => rule.fixed).map((rule) => rule.spec));
    this.signature = fixed.some((specs) => specs.length > 0) ? JSON.stringify(fixed) : '';
  }

  filter(keep: (rule: Rule) => boolean): RuleSet {
    return new RuleSet(this.require.filter(keep), this.prefer.filter(keep), this.scores.filter(keep));
  }

  get all(): Rule[] {
    return [...this.require, ...this.prefer, ...this.scores];
  }
}

export const NO_RULES = new RuleSet([], [], []);

/** One workload's rules, compiled. */
export interface Rulebook {
  /** For any replica. */
  replica: RuleSet;
  /** For the role alone. */
  role: RuleSet;
  /** Both: for a replica that is to take the role. */
  both: RuleSet;
  /** `maxPerNode`, which is a `limit` per node. */
  perNode: Meaning | undefined;
}

export function rulebookOf(subject: Case): Rulebook {
  const { require, prefer, scores, maxPerNode, replicas } = subject.spec;
  const most = replicas === 'all' ? 1 : maxPerNode;
  const perNode = most === null ? undefined : atMost(most, 'node');
  if (require.length + prefer.length + scores.length === 0)
    return { replica: NO_RULES, role: NO_RULES, both: NO_RULES, perNode };
  const compiled = (specs: RuleSpec[]) => specs.map((spec) => compile(spec, subject));
  // Scores that can move a running replica are compared pool by pool.
  const scored = subject.spec.stickiness === null ? compiled(scores).map(keptOutOfIndex) : compiled(scores);
  const both = new RuleSet(compiled(require), compiled(prefer).map(keptOutOfIndex), scored);
  return {
    replica: both.filter((rule) => !rule.spec.for),
    role: both.filter((rule) => Boolean(rule.spec.for)),
    both,
    perNode,
  };
}
