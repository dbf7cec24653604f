// Whether a <date_expression> holds at one moment.
import { DateTime, type DurationUnit } from 'luxon';
import { quote } from '../../contract/fields.ts';
import type { Element } from './cib.ts';

const UNITS: DurationUnit[] = ['years', 'months', 'weeks', 'days', 'hours', 'minutes', 'seconds'];

function dateIn(expression: Element, attribute: string): DateTime | undefined {
  const given = expression.get(attribute);
  if (given === undefined) return undefined;
  // Pacemaker also takes a space before the time, and before the offset.
  const date = DateTime.fromISO(given.trim().replace(' ', 'T').replace(' ', ''), { zone: 'utc' });
  return date.isValid ? date : expression.warn(`${attribute} ${quote(given)} is not an ISO 8601 date; left out`);
}

function endOf(expression: Element, start: DateTime | undefined): DateTime | undefined {
  const [duration] = expression.all('duration');
  const lengths = UNITS.map((unit) => [unit, Number.parseInt(duration?.get(unit) ?? '', 10) || 0]);
  return dateIn(expression, 'end') ?? (duration && start?.plus(Object.fromEntries(lengths)));
}

function meetsSpec(spec: Element, now: DateTime): boolean {
  const parts = {
    years: now.year,
    months: now.month,
    monthdays: now.day,
    hours: now.hour,
    minutes: now.minute,
    seconds: now.second,
    yeardays: now.ordinal,
    weekyears: now.weekYear,
    weeks: now.weekNumber,
    weekdays: now.weekday,
  };
  return Object.entries(parts).every(([part, value]) => {
    const [low, high = low] = spec.get(part)?.split('-') ?? [];
    return value >= Number(low || 0) && value <= Number(high || Number.POSITIVE_INFINITY);
  });
}

export function dateHolds(expression: Element, nowMs: number): boolean {
  const now = DateTime.fromMillis(nowMs, { zone: 'utc' });
  const start = dateIn(expression, 'start');
  const end = endOf(expression, start);
  const operation = expression.get('operation') ?? 'in_range';
  switch (operation) {
    case 'gt':
      return start !== undefined && now > start;
    case 'lt':
      return end !== undefined && now < end;
    case 'in_range':
      return (start ?? end) !== undefined && now >= (start ?? now) && now <= (end ?? now);
    case 'date_spec':
      return expression.all('date_spec').some((spec) => meetsSpec(spec, now));
    default:
      return expression.refuse(`unknown operation ${quote(operation)}`);
  }
}
