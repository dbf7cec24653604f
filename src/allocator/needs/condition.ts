// Whether a copy can still be counted on.
import type { Copy, Motive } from '../../cluster/replica.ts';
import type { Hindrance } from '../../contract/commands.ts';
import { millis } from '../../contract/duration.ts';
import type { Survey } from './survey.ts';

/** `here`: it runs, or can be started in place. `lost`: it is to be replaced. Otherwise, why that must wait. */
export type Condition = 'here' | 'lost' | Hindrance;

/** Under `pinned`, replicas below this index may leave a lost zone. */
const UNPINNED = 2;

export const needsStart = (copy: Copy) =>
  !copy.busy && (copy.state === 'halted' || copy.state === 'starting' || copy.behind);

/** Nothing may take its place while it might still be running. */
export function needsFence({ node, role, state, workload }: Copy): boolean {
  if (!node.outage || node.outage.fenced) return false;
  return role !== 'standby' || (!workload.spec.overlap && state !== 'halted' && state !== 'retired');
}

/** It must never run twice, and another copy of it may be running. */
export const hasTwin = (copy: Copy) => !copy.workload.spec.overlap && copy.replica.copies.length > 1;

function conditionWhileDown(copy: Copy, since: number, { subject, zoneLoss }: Survey): Condition {
  const { cluster, watches, lostZones } = subject.context;
  if (needsFence(copy)) return 'fencing';
  const grace = subject.spec.stateful ? cluster.policy.statefulGrace : cluster.policy.statelessGrace;
  if (subject.spec.replicas === 'all' || !watches.hasCome(subject, since + millis(grace))) return 'grace';
  const isPinned = zoneLoss === 'pinned' && copy.replica.index >= UNPINNED && lostZones.includes(copy.node.zone);
  return isPinned ? 'held' : 'lost';
}

export function conditionOf(copy: Copy, survey: Survey): Condition {
  const { node } = copy;
  if (node.reachable && !(needsStart(copy) && survey.backoff.avoids(node))) return 'here';
  if (!node.outage && node.fence) return 'fencing';
  const condition = node.outage ? conditionWhileDown(copy, node.outage.since, survey) : 'lost';
  if (condition !== 'lost') return condition;
  if (survey.subject.spec.replicas === 'all') return 'backoff';
  return hasTwin(copy) ? 'fencing' : copy.busy ? 'grace' : 'lost';
}

/** Why a lost copy is replaced. */
export function lossOf({ node }: Copy, { subject, backoff }: Survey): Motive {
  if (!node.outage) return { reason: 'replica-failed', causes: [backoff.avoids(node)?.cause ?? node.changedBy] };
  const withZone = node.outage.withZone || subject.context.lostZones.includes(node.zone);
  return { reason: withZone ? 'zone-lost' : 'node-failed', causes: [node.outage.cause] };
}
