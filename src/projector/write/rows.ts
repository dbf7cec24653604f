// How the state and the entries look as rows. Nothing here decides or derives: it copies what the fold holds.
import type { Cluster } from '../../cluster/cluster.ts';
import type { Node } from '../../cluster/node.ts';
import type { OpenCommand } from '../../cluster/open-command.ts';
import type { Copy } from '../../cluster/replica.ts';
import type { Vector } from '../../cluster/size.ts';
import type { Workload } from '../../cluster/workload.ts';
import { millis } from '../../contract/duration.ts';
import { type Entry, isCommand, isNotice, type Sealed } from '../../contract/entries.ts';
import type { Row } from './changes.ts';

const json = JSON.stringify;
const jsonIfAny = (value: object | undefined) => value && json(value);

/** Most copies share their workload's vector. */
const spelled = new WeakMap<Vector, string>();

/** Only for a vector that never changes, which a node's `used` is not. */
function amounts(cluster: Cluster, vector: Vector): string {
  const text = spelled.get(vector) ?? json(cluster.resources.plainOf(vector));
  spelled.set(vector, text);
  return text;
}

export function clusterRow(cluster: Cluster): Row<'clusters'> {
  const lostZones = cluster.lostZones().map((zone) => zone.name);
  return {
    cluster: cluster.name,
    position: cluster.head.position,
    time: cluster.now,
    hash: cluster.head.hash,
    policy: json(cluster.policy),
    overdueAfterMs: millis(cluster.policy.overdueAfter),
    lostZones: json(lostZones.sort()),
    spares: json(cluster.spares),
    fault: cluster.fault,
  };
}

export function standingOf({ zone, outage, drain, cordoned }: Node) {
  const state = outage ? 'down' : drain ? 'draining' : cordoned ? 'cordoned' : 'up';
  return { zone: zone.name, state, fenced: outage?.fenced ?? false };
}

export function nodeRow(cluster: Cluster, node: Node): Row<'nodes'> {
  return {
    cluster: cluster.name,
    node: node.name,
    downSince: node.outage?.since,
    drain: jsonIfAny(node.drain),
    index: node.facts.index,
    labels: json(node.facts.labels),
    capacity: amounts(cluster, node.limit),
    used: json(cluster.resources.plainOf(node.used)),
    reserve: amounts(cluster, node.reserve),
    fill: node.fill(),
    replicas: node.copies.size,
    primaries: node.primaries,
    overfilled: node.overfilled,
    breachesReserve: node.breachesReserve,
    ...standingOf(node),
  };
}

export function workloadRow(cluster: Cluster, workload: Workload): Row<'workloads'> {
  return {
    cluster: cluster.name,
    workload: workload.name,
    deployed: workload.deployed,
    version: workload.version,
    epoch: workload.epoch,
    spec: json(workload.spec),
    waiting: jsonIfAny(workload.waiting),
    blocked: jsonIfAny(workload.blocked),
    fault: workload.fault,
  };
}

export function placementRow(cluster: Cluster, copy: Copy): Row<'placements'> {
  return {
    cluster: cluster.name,
    replica: copy.replica.id,
    node: copy.node.name,
    workload: copy.workload.name,
    index: copy.replica.index,
    role: copy.role,
    state: copy.state,
    stale: copy.stale,
    behind: copy.behind,
    group: copy.group,
    revision: copy.revision?.toString(),
    resources: amounts(cluster, copy.charged),
    fromPosition: cluster.head.position,
    fromTime: cluster.now,
  };
}

/** Whether two rows of one replica on one node differ in more than when they began. */
export const differ = (a: Row<'placements'>, b: Row<'placements'>) =>
  a.state !== b.state ||
  a.role !== b.role ||
  a.stale !== b.stale ||
  a.behind !== b.behind ||
  a.group !== b.group ||
  a.revision !== b.revision ||
  a.resources !== b.resources;

export function commandRow({ issued, entry, node }: OpenCommand): Row<'openCommands'> {
  const { data } = issued;
  return {
    cluster: entry.cluster,
    position: entry.position,
    sequence: issued.sequence,
    time: Date.parse(entry.time),
    workload: 'workload' in data ? data.workload : undefined,
    replica: 'replica' in data ? data.replica : undefined,
    node: node?.name,
    fromNode: 'from' in data ? data.from : undefined,
    replaces: issued.replaces,
    issued: json(issued),
  };
}

export function* noticeRows(entry: Entry & { kind: 'decision' }, time: number): Generator<Row<'notices'>> {
  const { cluster, position, steps } = entry;
  for (const [step, notice] of steps.entries()) {
    if (!isNotice(notice)) continue;
    yield { cluster, position, step, time, type: notice.type, workload: notice.data.workload, data: json(notice.data) };
  }
}

function dataOf(entry: Entry): unknown {
  switch (entry.kind) {
    case 'event':
      return entry.event.data;
    case 'rejection':
      return { reason: entry.reason, message: entry.message, excerpt: entry.excerpt };
    case 'decision': {
      const { allocator, steps } = entry;
      const memos = steps.filter((step) => !isCommand(step) && !isNotice(step));
      return { allocator, commands: steps.filter(isCommand).length, notices: steps.filter(isNotice).length, memos };
    }
    case 'opened':
      return { policy: entry.policy };
    case 'gap':
      return { message: entry.message };
    case 'tick':
      return {};
  }
}

/** `copy` is the one that an event about a replica means, however the event addresses it. */
export function entryRow({ entry, hash }: Sealed, time: number, copy: Copy | undefined): Row<'entries'> {
  const input = entry.kind === 'event' || entry.kind === 'rejection' ? entry : undefined;
  const event = entry.kind === 'event' ? entry.event : undefined;
  const data = event?.data ?? {};
  const named = (field: string): string | undefined => Reflect.get(data, field);
  return {
    cluster: entry.cluster,
    position: entry.position,
    time,
    kind: entry.kind,
    hash,
    id: input?.event.id,
    source: input?.event.source,
    type: input?.event.type,
    actor: input?.actor,
    node: copy?.node.name ?? named('node'),
    workload: copy?.workload.name ?? named('workload'),
    replica: copy?.replica.id ?? named('replica'),
    data: json(dataOf(entry)),
    envelope: input && json({ time: event?.time, extensions: event?.extensions, origin: input.origin }),
  };
}
