import type { Node } from '../../cluster/node.ts';
import { passes, type Test } from '../../contract/rules.ts';
import type { Meaning, RuleKind } from './rule.ts';

/** A rule that asks for a test on the node's labels to come out one way. */
export function labelRule(test: Test, outcome: boolean): Meaning {
  const fixed = (node: Node) => passes(node.labels, test) === outcome;
  const tested = [...new Set([test].flat().flatMap(Object.keys))];
  return {
    fixed,
    holds: fixed,
    detail: ({ labels }) =>
      `has ${tested.map((label) => (labels.has(label) ? `${label}=${labels.get(label)}` : `no ${label}`)).join(', ')}`,
  };
}

/** The node passes the test. */
export const match: RuleKind<'match'> = (spec) => labelRule(spec.match, true);
