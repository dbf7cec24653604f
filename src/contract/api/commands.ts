import * as z from 'zod';
import { COMMANDS } from '../commands.ts';
import { duration, millis } from '../duration.ts';
import { name } from '../fields.ts';

export const LONGEST_WAIT_MS = 60_000;

/** A whole number, as a query string spells it. */
export const whole = z
  .string()
  .regex(/^\d{1,16}$/, 'must be a whole number')
  .transform(Number);

const listOf = <T extends z.ZodType<unknown, string>>(item: T) =>
  z
    .string()
    .transform((list) => list.split(','))
    .pipe(z.array(item));

const wait = z
  .string()
  .transform((given) => (/^\d+$/.test(given) ? `${given}s` : given))
  .pipe(duration)
  .transform((length) => Math.min(millis(length), LONGEST_WAIT_MS));

/** What narrows a list of commands. */
export const commandQuery = {
  after: whole.default(0).describe('Only those with a higher `sequence`.'),
  limit: whole.pipe(z.number().min(1)).default(1000).describe('At most this many. Large answers are cut sooner.'),
  state: z.literal('open').optional().describe('Only those that are neither answered nor void.'),
  node: name.optional().describe('Only those for this node; for a move, its target.'),
  type: listOf(z.enum(COMMANDS.map(({ type }) => type)))
    .optional()
    .describe('Only these types, with commas between.'),
  id: listOf(name).optional().describe('Only these ids, with commas between. Needs `state=open`.'),
  wait: wait.default(0).describe('If there is none, wait for one: a duration, or seconds. A minute at most.'),
};

export type CommandQuery = z.output<z.ZodObject<typeof commandQuery>>;
