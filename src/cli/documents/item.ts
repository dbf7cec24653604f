// What holds for an item of a file in any format.
import { LIMITS } from '../../contract/limits.ts';
import { faultAt, overLimit } from '../files.ts';

/** Is given each item, with the line on which it begins. */
export type Take = (value: unknown, line: number) => void;

/** Parsers recurse, so they stop here. An event that is less deep but still too deep is rejected like any bad one. */
export const DEEPEST = 4 * LIMITS.nesting;

export const tooDeep = (path: string, line: number) =>
  faultAt(path, line, `this is nested more than ${LIMITS.nesting} deep`);

export const tooLarge = (path: string, line: number) => faultAt(path, line, overLimit('this item', LIMITS.eventBytes));

export function requireSmall(path: string, line: number, item: string) {
  // A character takes three bytes at most, so most items need no measuring.
  if (item.length * 3 > LIMITS.eventBytes && Buffer.byteLength(item) > LIMITS.eventBytes) throw tooLarge(path, line);
}
