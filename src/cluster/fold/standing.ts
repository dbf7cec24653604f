// What failures and promotions mean for a workload's other copies.
import type { Reason } from '../../contract/commands.ts';
import { millis } from '../../contract/duration.ts';
import { changeCopy } from '../accounts.ts';
import type { Cluster } from '../cluster.ts';
import type { Copy } from '../replica.ts';
import type { Workload } from '../workload.ts';

/** A stateful standby that is down while another copy is primary misses writes. */
export function markBehind(cluster: Cluster, workload: Workload) {
  if (!workload.spec.stateful || workload.spec.primaries === 0) return;
  const copies = [...workload.copies];
  if (!copies.some((copy) => copy.role === 'primary' && !copy.node.outage)) return;
  for (const copy of copies) {
    if (copy.node.outage && copy.role === 'standby' && !copy.behind) changeCopy(cluster, copy, { behind: true });
  }
}

/** Notes that a copy has lost the role, if it had it, without handing it over. */
export function forfeitRole(cluster: Cluster, { role, workload, node }: Copy) {
  if (role === 'standby') return;
  workload.vacancy = { reason: 'failover', causes: [node.outage?.cause ?? cluster.head.position] };
  cluster.touchWorkload(workload);
}

/** The copy is known not to run. */
export function halt(cluster: Cluster, copy: Copy) {
  forfeitRole(cluster, copy);
  const state = copy.state === 'retired' || copy.state === 'stopping' ? copy.state : 'halted';
  changeCopy(cluster, copy, { state, role: 'standby', heir: false, resizing: undefined });
}

export function dismissHeirs(cluster: Cluster, workload: Workload) {
  for (const copy of workload.copies) if (copy.heir) changeCopy(cluster, copy, { heir: false });
}

/** Once every role is taken, no room is held for one. */
export function noteRoleTaken(cluster: Cluster, workload: Workload) {
  const copies = [...workload.copies];
  for (const copy of copies) if (copy.yielded) changeCopy(cluster, copy, { yielded: false });
  if (copies.filter((copy) => copy.role !== 'standby').length >= workload.spec.primaries)
    dismissHeirs(cluster, workload);
}

export function countFailure(cluster: Cluster, { workload, node, replica }: Copy, arriving: boolean) {
  const { now, policy, head } = cluster;
  const counts = (time: number) => time > now - millis(policy.failureWindow);
  const earlier = workload.failures.find((record) => record.node === node.name)?.times.filter(counts) ?? [];
  const times = [...earlier, now].slice(-policy.maxFailures);
  workload.failures = [
    ...workload.failures.filter((record) => record.node !== node.name && record.times.some(counts)),
    { node: node.name, times, replica: replica.id, cause: head.position, arriving },
  ];
  cluster.touchWorkload(workload);
}

/** The reasons for voluntary commands that no event asked for. */
export const UNASKED: Reason[] = [
  'breaks-rule',
  'exclusivity',
  'spare',
  'spread',
  'score',
  'make-room',
  'dependent',
  'surplus',
];
const HOUR_MS = 3_600_000;

/** Rules of different workloads can chase each other round. This count is how the allocator knows to rest. */
export function countUnrest({ now }: Cluster, workload: Workload) {
  const { until, commands } = workload.unrest ?? { until: now, commands: 0 };
  workload.unrest = now < until ? { until, commands: commands + 1 } : { until: now + HOUR_MS, commands: 1 };
}
