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

export type RuleBody =
  | { match: Test }
  | { avoid: Test }
  | { with: string | Test; role?: Role; per: string }
  | { apart: string | Test; role?: Role; per: string }
  | { limit: number; per: string }
  | { spread: string; maxSkew: number }
  | { together: string };

export type RuleSpec = RuleBody & { for?: 'primary'; evict?: boolean; weight?: number };

const shape = {
  match: test.optional().describe('Holds on a node that passes the test.'),
  avoid: test.optional().describe('Holds on a node that does not pass the test.'),
  with: other.optional().describe('Holds beside a replica of this workload, or of one whose labels pass the test.'),
  apart: other.optional().describe('Holds where there is no replica of it.'),
  limit: count.optional().describe('Holds while the domain named by `per` has at most this many replicas.'),
  spread: name.optional().describe('Holds unless the domain would get more than `maxSkew` ahead of a usable one.'),
  together: name.optional().describe("Holds in the domain of the workload's other replicas."),
  role: role.optional().describe('For `with` and `apart`: only replicas in this role count.'),
  per: name.optional().describe('For `with`, `apart` and `limit`: the label whose values are the domains.'),
  maxSkew: count.min(1).optional(),
  for: z.literal('primary').optional().describe('Binds only the primary role.'),
};

const OPTIONS = {
  match: [],
  avoid: [],
  with: ['role', 'per'],
  apart: ['role', 'per'],
  limit: ['per'],
  spread: ['maxSkew'],
  together: [],
};

type Given = z.output<z.ZodObject<typeof shape>> & { evict?: boolean; weight?: number };

function bodyOf({ role, per = 'node', maxSkew = 1, ...given }: Given): RuleBody | undefined {
  if (given.match) return { match: given.match };
  if (given.avoid) return { avoid: given.avoid };
  if (given.with) return { with: given.with, ...(role && { role }), per };
  if (given.apart) return { apart: given.apart, ...(role && { role }), per };
  if (given.limit !== undefined) return { limit: given.limit, per };
  if (given.spread) return { spread: given.spread, maxSkew };
  if (given.together) return { together: given.together };
  return undefined;
}

function resolve(given: Given, context: z.RefinementCtx): RuleSpec {
  const [kind, second] = Object.entries<string[]>(OPTIONS).filter(([key]) => key in given);
  const body = bodyOf(given);
  if (!body || !kind || second) return refuse(context, `must have exactly one of ${Object.keys(OPTIONS).join(', ')}`);
  const stray = ['role', 'per', 'maxSkew'].find((option) => option in given && !kind[1].includes(option));
  if (stray) return refuse(context, `does not go with "${kind[0]}"`, stray);
  if ('limit' in body && !given.per) return refuse(context, 'is required with "limit"', 'per');
  const { evict, weight } = given;
  return {
    ...body,
    ...(given.for && { for: given.for }),
    ...(evict && { evict }),
    ...(weight !== undefined && { weight }),
  };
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
