// Kubernetes' label selectors as allot's tests.
import { type Condition, passes } from '../../contract/rules.ts';
import type { LabelSelector, Requirement } from './dump.ts';

type Conditions = Record<string, Condition>;

export const oneOf = (key: string, values: string[]): Requirement => ({ key, operator: 'In', values });

export const requirementsOf = ({ matchLabels, matchExpressions }: LabelSelector): Requirement[] => [
  ...Object.entries(matchLabels).map(([key, value]) => oneOf(key, [value])),
  ...matchExpressions,
];

/** For NotIn, the condition that must not hold. */
export function conditionOf({ operator, values }: Requirement): Condition {
  if (operator === 'Exists' || operator === 'DoesNotExist') return { exists: operator === 'Exists' };
  if (operator === 'Gt') return { gt: Number(values[0]) };
  return operator === 'Lt' ? { lt: Number(values[0]) } : values;
}

export const selects = (requirements: Requirement[], labels: Map<string, string>) =>
  requirements.every((one) => passes(labels, { [one.key]: conditionOf(one) }) !== (one.operator === 'NotIn'));

/** Undefined if no test says the same: a test has no "not", and one condition for a label. */
export function testOf(requirements: Requirement[]): Conditions | undefined {
  const keys = new Set(requirements.map(({ key }) => key));
  if (keys.size < requirements.length || requirements.some(({ operator }) => operator === 'NotIn')) return undefined;
  return Object.fromEntries(requirements.map((one) => [one.key, conditionOf(one)]));
}
