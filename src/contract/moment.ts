// A point in a cluster's history, as `--at` and `?at=` name it.
import * as z from 'zod';
import { InputError, NotFound } from './errors.ts';
import { quote } from './fields.ts';

/** `time` is in milliseconds. The state at a time includes every entry stamped with it. */
export type Moment = { position: number } | { time: number };

interface Stamp {
  position: number;
  time: string;
}

export function parseMoment(text: string, option = 'at'): Moment {
  if (/^\d{1,15}$/.test(text)) return { position: Number(text) };
  if (z.iso.datetime({ offset: true }).safeParse(text).success) return { time: Date.parse(text) };
  throw new InputError(
    `${option}: ${quote(text)} is neither a ledger position nor a time with its offset, as in 2030-01-01T03:00:00Z`,
  );
}

/** Whether an entry belongs to the state at a moment. With no moment, all do. */
export function isBy(stamp: Stamp, moment: Moment | undefined): boolean {
  if (!moment) return true;
  return 'position' in moment ? stamp.position <= moment.position : Date.parse(stamp.time) <= moment.time;
}

/** Refuses a moment outside a history. A time after the last entry is inside: nothing has changed since. */
export function requireWithin(moment: Moment, cluster: string, began: string, last: Stamp): void {
  const isInside =
    'position' in moment ? moment.position >= 1 && moment.position <= last.position : moment.time >= Date.parse(began);
  if (isInside) return;
  const asked = 'position' in moment ? `position ${moment.position}` : new Date(moment.time).toISOString();
  throw new NotFound(
    `${asked} is outside the history of cluster ${quote(cluster)}, which runs from position 1 (${began}) ` +
      `to position ${last.position} (${last.time})`,
  );
}
