// Parsers for the values of options.
import { InvalidArgumentError } from 'commander';
import type * as z from 'zod';

/** The limit that `--all` stands for. It travels in a URL, so it is a whole number. */
export const ALL = 2 ** 31;

export const wholeNumber = (min: number, max: number) => (given: string) => {
  if (/^\d+$/.test(given) && Number(given) >= min && Number(given) <= max) return Number(given);
  throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
};

export const parsedBy =
  <T>(schema: z.ZodType<T>) =>
  (given: string) => {
    const { success, data, error } = schema.safeParse(given);
    if (success) return data;
    throw new InvalidArgumentError(error.issues[0]?.message ?? '');
  };
