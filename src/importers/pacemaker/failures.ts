// The failures on record that make Pacemaker keep a resource off a node, although no constraint says so.
import { Duration } from 'luxon';
import type { Model } from './model.ts';
import type { Node } from './nodes.ts';
import type { Resource } from './resources.ts';
import { addScores, INFINITY, scoreOf } from './values.ts';

/** A count of seconds, a count with a unit such as `10min`, or an ISO 8601 duration. Anything else is 0. */
function millisecondsIn(text: string): number {
  if (text.startsWith('P')) return Duration.fromISO(text).toMillis() || 0;
  const [, amount = 0, unit = ''] = /^(\d+)\s*(ms|m|h)?/.exec(text) ?? [];
  return Number(amount) * ({ ms: 1, m: 60_000, h: 3_600_000 }[unit] ?? 1000);
}

function hasFailedTooOften({ id, meta }: Resource, { records }: Node, nowMs: number): boolean {
  const threshold = scoreOf(meta.get('migration-threshold')) ?? INFINITY;
  const valuesOf = (prefix: string) => (records.get(prefix + id) ?? []).map(({ value }) => value);
  const failures = valuesOf('fail-count-').reduce((sum, value) => addScores(sum, scoreOf(value) ?? 0), 0);
  if (threshold <= 0 || failures < threshold) return false;
  const timeoutMs = millisecondsIn(meta.get('failure-timeout') ?? '');
  return timeoutMs === 0 || nowMs <= Math.max(...valuesOf('last-failure-').map(Number)) * 1000 + timeoutMs;
}

/** Why the resource is banned from the node, if it is. */
export function banFor(resource: Resource, node: Node, model: Model): string | undefined {
  if (hasFailedTooOften(resource, node, model.nowMs)) return 'it has reached its migration-threshold';
  const isUnable = model
    .histories(resource)
    .some((instance) => instance.unable === 'anywhere' || (instance.unable && instance.node === node));
  return isUnable ? 'its agent reported that it cannot run' : undefined;
}
