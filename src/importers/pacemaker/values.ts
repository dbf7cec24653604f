// How Pacemaker reads booleans, scores and roles.
import { quote } from '../../contract/fields.ts';
import type { Role } from '../../contract/rules.ts';
import type { Element } from './cib.ts';

/** Pacemaker's INFINITY. Scores stop there. */
export const INFINITY = 1_000_000;

export function isTrue(value: string | undefined, otherwise = false): boolean {
  if (/^(true|on|yes|y|1)$/i.test(value ?? '')) return true;
  return /^(false|off|no|n|0)$/i.test(value ?? '') ? false : otherwise;
}

const clamp = (score: number) => Math.max(-INFINITY, Math.min(INFINITY, score));

export function scoreOf(value: string | undefined): number | undefined {
  const score = Number.parseInt((value ?? '').replace('INFINITY', String(INFINITY)), 10);
  return Number.isNaN(score) ? undefined : clamp(score);
}

/** The `score` attribute. A misspelt one would silently turn a constraint off. */
export function scoreIn(element: Element): number | undefined {
  const given = element.get('score');
  if (given === undefined) return undefined;
  return scoreOf(given) ?? element.refuse(`score ${quote(given)} is not a number, INFINITY or -INFINITY`);
}

/** "Must not" outweighs "must", and either outweighs any number. */
export function addScores(a: number, b: number): number {
  if (Math.min(a, b) <= -INFINITY) return -INFINITY;
  return Math.max(a, b) >= INFINITY ? INFINITY : clamp(a + b);
}

/** `Started` means either role. */
export function roleOf(value: string | undefined): Role | undefined {
  if (/^(promoted|master)$/i.test(value ?? '')) return 'primary';
  return /^(unpromoted|slave)$/i.test(value ?? '') ? 'standby' : undefined;
}
