import * as z from 'zod';
import { quote } from './fields.ts';
import { remembering } from './remembering.ts';

const UNITS = new Map(Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 }));

const advice = ({ input }: { input?: unknown }) =>
  `${quote(input)} is not a duration; write a whole number and a unit, as in "30s", "5m", "2h" or "1d"`;

/** Five digits of days stay far inside the range of a date. */
export const duration = z.string({ error: advice }).regex(/^(\d{1,7}[smh]|\d{1,5}d)$/, { error: advice });

/** The length of a duration that the schema has accepted. */
export const millis = remembering(
  (length) => Number.parseInt(length, 10) * (UNITS.get(length.slice(-1)) ?? Number.NaN),
);

/** Writes a length of time in its two largest units: `45s`, `5m`, `1h30m`. */
export function formatDuration(length: number): string {
  let left = length;
  const parts = [...UNITS].map(([unit, size]) => {
    const whole = Math.floor(left / size);
    left -= whole * size;
    return whole > 0 ? `${whole}${unit}` : '';
  });
  const largest = parts.findIndex(Boolean);
  return largest < 0 ? '0s' : parts.slice(largest, largest + 2).join('');
}
