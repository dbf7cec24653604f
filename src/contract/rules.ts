import * as z from 'zod';
import { count, fields, type Labels, labelValue, name, quote, refuse, role, score } from './fields.ts';
import { LIMITS } from './limits.ts';

const bound = z.number().optional();
const comparison = fields({ exists: z.boolean().optional(), gt: bound, gte: bound, lt: bound, lte: bound });
const condition = z.union([labelValue, z.array(labelValue), comparison], {
  error: ({ input }) => `must be a value, a list of values or {exists, gt, gte, lt, lte}, but is ${quote(input)}`,
});
const conditions = z.record(name, condition);

/** A union hides the errors of its members, so the member is picked by the input's shape. */
function byShape<T extends z.ZodType>(union: T, pick: (input: unknown) => z.ZodType) {
  return z.preprocess((input, context) => {
    for (const { message, path } of pick(input).safeParse(input).error?.issues ?? []) {
      context.issues.push({ code: 'custom', message, path, input });
    }
    return input;
  }, union);
}

const alternatives = z.array(conditions).max(LIMITS.rules);
const testShape = (input: unknown) => (Array.isArray(input) ? alternatives : conditions);
const test = byShape(z.union([conditions, alternatives]), testShape);
const other = byShape(z.union([name, conditions, alternatives]), (input) =>
  typeof input === 'string' ? name : testShape(input),
);

export type Condition = z.output<typeof condition>;
export type Test = z.output<typeof test>;
export type Role = z.output<typeof role>;

/** Every kind of rule, as publishers write it. Each has its meaning in a file of `allocator/rules`. */
const kinds = z.object({
  match: test.describe('Holds on a node that passes the test.'),
  avoid: test.describe('Holds on a node that does not pass the test.'),
  with: other.describe('Holds beside a replica of this workload, or of one whose labels pass the test.'),
  apart: other.describe('Holds where there is no replica of it.'),
  limit: count.describe('Holds while the domain named by `per` has at most this many replicas.'),
  spread: name.describe('Holds unless the domain would get more than `maxSkew` ahead of a usable one.'),
  together: name.describe("Holds in the domain of the workload's other replicas."),
});

const options = z.object({
  role: role.optional().describe('For `with` and `apart`: only replicas in this role count.'),
  per: name.describe('For `with`, `apart` and `limit`: the label whose values are the domains.'),
  maxSkew: count.min(1),
});

/** The kinds that take options, with their defaults. */
const NEAR = { role: undefined, per: 'node' };
const TAKES = { with: NEAR, apart: NEAR, limit: { per: undefined }, spread: { maxSkew: 1 } };

const shape = {
  ...kinds.partial().shape,
  ...options.partial().shape,
  for: z.literal('primary').optional().describe('Binds only the primary role.'),
};

export type Kind = keyof typeof kinds.shape;
export const KINDS = kinds.keyof().options;
const OPTIONS = options.keyof().options;

type Options = z.output<typeof options>;
type OptionsOf<K> = K extends keyof typeof TAKES ? Pick<Options, keyof (typeof TAKES)[K] & keyof Options> : unknown;
type Terms = { for?: 'primary'; evict?: boolean; weight?: number };
type Specs = { [K in Kind]: Pick<z.output<typeof kinds>, K> & OptionsOf<K> & Terms };
export type RuleSpec<K extends Kind = Kind> = Specs[K];

type Given = z.output<z.ZodObject<typeof shape>> & Terms;

export const isOfKind = <K extends Kind>(rule: object, kind: K): rule is RuleSpec<K> => kind in rule;

function resolve(given: Given, context: z.RefinementCtx): RuleSpec {
  const [kind, second] = KINDS.filter((one) => given[one] !== undefined);
  const refuseKinds = () => refuse(context, `must have exactly one of ${KINDS.join(', ')}`);
  if (!kind || second) return refuseKinds();
  const takes: Partial<Record<Kind, Partial<Options>>> = TAKES;
  const defaults = takes[kind] ?? {};
  const stray = OPTIONS.find((option) => option in given && !(option in defaults));
  if (stray) return refuse(context, `does not go with "${kind}"`, stray);
  const { role, per = defaults.per, maxSkew = defaults.maxSkew, evict, weight } = given;
  if ('per' in defaults && !per) return refuse(context, `is required with "${kind}"`, 'per');
  const whole = { [kind]: given[kind], role, per, maxSkew, for: given.for, evict: evict || undefined, weight };
  const rule = Object.fromEntries(Object.entries(whole).filter(([, value]) => value !== undefined));
  return isOfKind(rule, kind) ? rule : refuseKinds();
}

const list = (rule: z.ZodType<RuleSpec>) => z.array(rule).max(LIMITS.rules).default([]);

export const requiredRules = list(fields({ ...shape, evict: z.boolean().optional() }).transform(resolve));
export const preferredRules = list(fields(shape).transform(resolve));
export const scoredRules = list(fields({ ...shape, weight: score }).transform(resolve));

type Lookup = { get(label: string): Labels[string] | undefined };

function meets(value: Labels[string] | undefined, wanted: Condition): boolean {
  if (Array.isArray(wanted)) return wanted.some((one) => meets(value, one));
  if (typeof wanted !== 'object') return value !== undefined && String(value) === String(wanted);
  const number = value === '' ? Number.NaN : Number(value);
  const { exists, gt, gte, lt, lte } = wanted;
  return (
    (exists === undefined || exists === (value !== undefined)) &&
    (gt === undefined || number > gt) &&
    (gte === undefined || number >= gte) &&
    (lt === undefined || number < lt) &&
    (lte === undefined || number <= lte)
  );
}

/** Whether labels pass a test: all of its conditions, or any test of a list. */
export function passes(labels: Lookup, wanted: Test): boolean {
  if (Array.isArray(wanted)) return wanted.some((one) => passes(labels, one));
  for (const label in wanted) if (!meets(labels.get(label), wanted[label] ?? [])) return false;
  return true;
}
