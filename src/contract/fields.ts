// The pieces from which the contract's schemas are made, and the wording of their errors.
import { closest, distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { LIMITS } from './limits.ts';

/** Quotes a piece of input for a message, cut to a readable length. */
export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? String(value);
  return text.length > 80 ? `${[...text.slice(0, 160)].slice(0, 77).join('')}...` : text;
}

const NAMES_SHOWN = 8;

/** Says that a name is unknown, and offers the nearest known one or else some that exist. */
export function unknownName(what: string, name: string, known: Iterable<string>): string {
  const names = [...known];
  const problem = `unknown ${what} ${quote(name)}`;
  if (names.length === 0) return `${problem}; there is none yet`;
  const typed = name.slice(0, LIMITS.nameLength);
  const nearest = closest(typed, names);
  const edits = distance(typed, nearest);
  const isTypo = edits <= Math.max(2, typed.length / 2) && edits < Math.max(typed.length, nearest.length);
  if (isTypo) return `${problem}; did you mean ${quote(nearest)}?`;
  const shown = names.slice(0, NAMES_SHOWN).join(', ');
  if (names.length <= NAMES_SHOWN) return `${problem}; there ${names.length === 1 ? 'is only' : 'are'} ${shown}`;
  return `${problem}; the nearest is ${quote(nearest)} among ${shown}, ...`;
}

/** An object that refuses unknown fields, naming the nearest known one. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys' ? unknownName('field', issue.keys[0] ?? '', Object.keys(shape)) : undefined,
  });
}

/** Reports a problem from inside a transform. */
export function refuse(context: z.RefinementCtx, message: string, ...path: (string | number)[]): never {
  context.issues.push({ code: 'custom', message, path, input: undefined });
  return z.NEVER;
}

export const name = z
  .string()
  .min(1, 'must not be empty')
  .max(LIMITS.nameLength)
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is refused
  .regex(/^[^\u0000-\u001f\u007f-\u009f]*$/, 'must not contain control characters');

export const text = z.string().max(LIMITS.textLength);
export const count = z.int().min(0).max(LIMITS.replicas);
export const index = z.int().min(0).max(LIMITS.index);
export const flag = z.boolean().default(false);
export const score = z.number().min(-1e15).max(1e15);
export const role = z.enum(['primary', 'standby']);

export const labelValue = z.union([text, z.number()], {
  error: ({ input }) => `must be a string or a number, but is ${quote(input)}; put it in quotes if it is text`,
});

export const labels = z
  .record(name, labelValue)
  .refine((given) => Object.keys(given).length <= LIMITS.labels, `must have at most ${LIMITS.labels} labels`);

export type Labels = z.output<typeof labels>;

const PLAIN_WORDS: z.core.ParseContext<z.core.$ZodIssue> = {
  error(issue) {
    if (issue.code === 'invalid_key') return `is no valid name: ${issue.issues[0]?.message}`;
    if (issue.code === 'invalid_value') return `must be ${issue.values.map(quote).join(' or ')}`;
    if (issue.code === 'too_small') return `must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}`;
    if (issue.code === 'too_big') {
      const unit = issue.origin === 'string' ? ' characters' : issue.origin === 'array' ? ' items' : '';
      return `must be at most ${issue.maximum}${unit}`;
    }
    if (issue.code !== 'invalid_type') return undefined;
    if (issue.input === undefined) return 'is required';
    const kind = KINDS.get(issue.expected) ?? `a ${issue.expected}`;
    return `must be ${kind}, but is ${quote(issue.input)}`;
  },
};

const KINDS = new Map([
  ['int', 'a whole number'],
  ['object', 'an object'],
  ['record', 'an object'],
  ['array', 'a list'],
  ['boolean', 'true or false'],
]);

export type Checked<T> = { ok: true; value: T } | { ok: false; message: string };

/** Parses a value. A failure reads "place: cause", for the first few faults. */
export function check<T>(schema: z.ZodType<T>, value: unknown): Checked<T> {
  const quick = schema.safeParse(value);
  if (quick.success) return { ok: true, value: quick.data };
  // Wording is asked for only now, since a parse context slows every valid event.
  const { issues } = schema.safeParse(value, PLAIN_WORDS).error ?? quick.error;
  const faults = issues.slice(0, 3).map(({ path, message }) => {
    const place = toDotPath(path).slice(0, 200);
    return place ? `${place}: ${message}` : message;
  });
  return { ok: false, message: faults.join('; ') };
}
