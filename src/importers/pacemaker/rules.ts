// Pacemaker's rules, and the sets of name-value pairs that they switch on and off.
import { compareText } from '../../cluster/node.ts';
import { quote } from '../../contract/fields.ts';
import type { Element } from './cib.ts';
import { dateHolds } from './dates.ts';
import { scoreIn } from './values.ts';

export type Settings = Map<string, string>;
export type Agent = Record<'class' | 'provider' | 'type', string | undefined>;

/** What a rule may look at. */
export interface Facts {
  nowMs: number;
  attributes?: Settings;
  agent?: Agent;
  parameters?: Settings;
  meta?: Settings;
  /** What an `rsc-pattern` matched, for %0 to %9 in the name of an attribute. */
  submatches?: readonly string[];
}

export const attributeOf = ({ attributes, submatches }: Facts, name: string) =>
  attributes?.get(submatches ? name.replace(/%(\d)/g, (_, digit) => submatches[Number(digit)] ?? '') : name);

function compareVersions(left: string, right: string): number {
  const [a = [], b = []] = [left, right].map((text) => text.split('.').map((part) => Number.parseInt(part, 10) || 0));
  const differences = (a.length > b.length ? a : b).map((_, at) => (a[at] ?? 0) - (b[at] ?? 0));
  return differences.find((difference) => difference !== 0) ?? 0;
}

/** Values that are not the numbers they should be are compared as text, ignoring case. */
function compare(left: string, right: string, type: string): number {
  if (type === 'version') return compareVersions(left, right);
  const [x, y] = [left, right].map((text) => (type === 'integer' ? /^\s*([+-]?\d+)/.exec(text)?.[1] : undefined));
  if (x !== undefined && y !== undefined) return Number(BigInt(x) - BigInt(y));
  const difference = type === 'number' ? Number.parseFloat(left) - Number.parseFloat(right) : Number.NaN;
  if (!Number.isNaN(difference)) return difference;
  return compareText(left.toLowerCase(), right.toLowerCase());
}

const COMPARISONS = new Map<string, (order: number) => boolean>([
  ['eq', (order) => order === 0],
  ['ne', (order) => order !== 0],
  ['lt', (order) => order < 0],
  ['lte', (order) => order <= 0],
  ['gt', (order) => order > 0],
  ['gte', (order) => order >= 0],
]);

function expressionHolds(expression: Element, facts: Facts): boolean {
  const actual = attributeOf(facts, expression.need('attribute'));
  const operation = expression.need('operation');
  if (operation === 'defined' || operation === 'not_defined')
    return (actual !== undefined) === (operation === 'defined');
  const test = COMPARISONS.get(operation) ?? expression.refuse(`unknown operation ${quote(operation)}`);
  const [value, source] = [expression.get('value'), expression.get('value-source') ?? 'literal'];
  const wanted = source === 'literal' ? value : facts[source === 'meta' ? 'meta' : 'parameters']?.get(value ?? '');
  const isEquality = operation === 'eq' || operation === 'ne';
  if (actual === undefined || wanted === undefined) return isEquality && test(actual === wanted ? 0 : 1);
  const numeric = (actual + wanted).includes('.') ? 'number' : 'integer';
  return test(compare(actual, wanted, expression.get('type') ?? (isEquality ? 'string' : numeric)));
}

export function holds(condition: Element, facts: Facts): boolean {
  switch (condition.tag) {
    case 'rule': {
      const results = condition.children.map((child) => holds(child, facts));
      return condition.get('boolean-op') === 'or' ? results.includes(true) : !results.includes(false);
    }
    case 'expression':
      return facts.attributes !== undefined && expressionHolds(condition, facts);
    case 'date_expression':
      return dateHolds(condition, facts.nowMs);
    case 'rsc_expression': {
      const { agent } = facts;
      return (
        agent !== undefined && Object.entries(agent).every(([part, value]) => (condition.get(part) ?? value) === value)
      );
    }
    case 'op_expression':
      return false;
    default:
      return condition.refuse('is no part of a rule');
  }
}

/** Merges sets of pairs. The highest score wins, and then the first. */
export function settingsOf(sets: Element[], facts: Facts): Settings {
  const rank = (set: Element) => (set.get('id') === 'cib-bootstrap-options' ? Number.MAX_VALUE : (scoreIn(set) ?? 0));
  const applies = (set: Element) => set.all('rule').length === 0 || set.all('rule').some((rule) => holds(rule, facts));
  const settings: Settings = new Map();
  for (const set of sets.filter(applies).sort((a, b) => rank(b) - rank(a))) {
    for (const pair of set.all('nvpair')) {
      const [name, value] = [pair.need('name'), pair.get('value')];
      if (value !== undefined && value !== '#default' && !settings.has(name)) settings.set(name, value);
    }
  }
  return settings;
}

/** Earlier layers hide later ones. */
export const layered = (...layers: Settings[]): Settings => new Map(layers.toReversed().flatMap((layer) => [...layer]));
