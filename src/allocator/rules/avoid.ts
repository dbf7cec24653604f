import { labelRule } from './match.ts';
import type { RuleKind } from './rule.ts';

/** The node does not pass the test. */
export const avoid: RuleKind<'avoid'> = (spec) => labelRule(spec.avoid, false);
