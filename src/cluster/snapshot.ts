// A cluster's state as JSON lines. It holds only what the fold cannot derive, and is a cache: the ledger can remake it.
import type { IssuedCommand } from '../contract/entries.ts';
import type { Resources } from '../contract/quantity.ts';
import { addCopy, addHold } from './accounts.ts';
import { Cluster, type ClusterRecord, missing } from './cluster.ts';
import { install } from './fold/nodes.ts';
import { register } from './fold/steps.ts';
import { setScore } from './fold/workloads.ts';
import { byName, type NodeRecord } from './node.ts';
import type { Head, OpenCommand } from './open-command.ts';
import { Copy, type CopyRecord } from './replica.ts';
import { Workload, type WorkloadRecord } from './workload.ts';

/** Raise it with any change to the records or to what the fold makes of an entry. */
const VERSION = 1;
const IDS_PER_LINE = 2000;

/** A replica's id and a node's name. */
type Place = [string, string];
type SavedCopy = Partial<CopyRecord> & {
  place: Place;
  index: number;
  size?: Resources;
  resizing?: Resources;
  successor?: Place;
};
type Age = 'young' | 'old';

type Line =
  | {
      is: 'cluster';
      version: number;
      record: ClusterRecord;
      resources: string[];
      horizon: number;
      until: Record<Age, number>;
    }
  | { is: 'node'; record: NodeRecord; declaredLost: boolean }
  | { is: 'workload'; record: WorkloadRecord; holds: [string, boolean][]; scores: [string, number][] }
  | { is: 'copies'; workload: string; copies: SavedCopy[] }
  | {
      is: 'command';
      issued: IssuedCommand;
      entry: Head;
      source?: Place;
      before: OpenCommand['before'];
      stalled: boolean;
    }
  | { is: 'digests'; age: Age; pairs: [string, string][] }
  | { is: 'latest'; age: Age; pairs: [string, number][] }
  | { is: 'end' };

const placeOf = ({ replica, node }: Copy): Place => [replica.id, node.name];

function* chunks<T>(items: Iterable<T>): Generator<T[]> {
  const all = [...items];
  for (let from = 0; from < all.length; from += IDS_PER_LINE) yield all.slice(from, from + IDS_PER_LINE);
}

/** It names each field, since there is one of these for each replica and spreading is slow. What is false is left out. */
function savedCopy(copy: Copy): SavedCopy {
  return {
    place: placeOf(copy),
    index: copy.replica.index,
    size: copy.size === copy.workload.size ? undefined : copy.size.plain,
    resizing: copy.resizing?.plain,
    successor: copy.successor && placeOf(copy.successor),
    state: copy.state,
    role: copy.role,
    group: copy.group,
    revision: copy.revision,
    placedAt: copy.placedAt,
    placedBy: copy.placedBy,
    placedFor: copy.placedFor,
    leaving: copy.leaving,
    request: copy.request,
    retry: copy.retry,
    hasData: copy.hasData || undefined,
    behind: copy.behind || undefined,
    stale: copy.stale || undefined,
    returned: copy.returned || undefined,
    heir: copy.heir || undefined,
    yielded: copy.yielded || undefined,
    fixedSize: copy.fixedSize || undefined,
  } satisfies Record<keyof SavedCopy, unknown>;
}

function* linesOf(cluster: Cluster): Generator<Line> {
  const {
    name,
    now,
    resources,
    nodes,
    zones,
    workloads,
    replicas,
    commands,
    moving,
    exclusives,
    seen,
    voided,
    observers,
    ...record
  } = cluster;
  const until = { young: seen.young.until, old: seen.old.until };
  yield { is: 'cluster', version: VERSION, record, resources: resources.all, horizon: seen.horizon, until };
  for (const { facts, outage, upSince, relapses, cordoned, drain, changedBy, zone } of nodes.values()) {
    const record = { facts, outage, upSince, relapses, cordoned, drain, changedBy };
    yield { is: 'node', record, declaredLost: zone.declaredLost };
  }
  for (const {
    name,
    size,
    primarySize,
    copies,
    holds,
    claims,
    scores,
    moving,
    indexes,
    ...record
  } of workloads.values()) {
    const scored = [...(scores ?? [])].sort(([a], [b]) => byName(a, b));
    yield {
      is: 'workload',
      record,
      holds: holds.map(({ node, withRole }) => [node.name, withRole]),
      scores: scored.map(([node, score]) => [node.name, score]),
    };
    for (const some of chunks(copies)) yield { is: 'copies', workload: name, copies: some.map(savedCopy) };
  }
  for (const { issued, entry, source, before, stalled } of commands.values()) {
    const from = source?.workload.copies.has(source) ? placeOf(source) : undefined;
    yield { is: 'command', issued, entry, source: from, before, stalled };
  }
  for (const age of ['old', 'young'] as const) {
    for (const pairs of chunks(seen[age].digests)) yield { is: 'digests', age, pairs };
    for (const pairs of chunks(seen[age].latest)) yield { is: 'latest', age, pairs };
  }
  yield { is: 'end' };
}

/** The cluster must not change until the last line has been taken. */
export function* snapshot(cluster: Cluster): Generator<string> {
  for (const line of linesOf(cluster)) yield JSON.stringify(line);
}

function copyAt(cluster: Cluster, [replica, node]: Place): Copy {
  return cluster.replicas.get(replica)?.copies.find((copy) => copy.node.name === node) ?? missing('copy of', replica);
}

function restoreCopy(cluster: Cluster, workload: Workload, saved: SavedCopy) {
  const { place, index, size, resizing, successor, ...record } = saved;
  const replica = cluster.replicas.get(place[0]) ?? { id: place[0], index, copies: [], command: undefined };
  const copy = new Copy(
    workload,
    replica,
    cluster.node(place[1]),
    size ? cluster.resources.sizeOf(size) : workload.size,
  );
  copy.resizing = resizing && cluster.resources.sizeOf(resizing);
  addCopy(cluster, Object.assign(copy, record));
}

function restoreCommand(cluster: Cluster, { issued, entry, source, before, stalled }: Line & { is: 'command' }) {
  const { data } = issued;
  const name = 'to' in data ? data.to : 'node' in data ? data.node : undefined;
  const node = name === undefined ? undefined : cluster.node(name);
  const copy = node && 'replica' in data ? copyAt(cluster, [data.replica, node.name]) : undefined;
  register(cluster, { issued, entry, node, copy, source: source && copyAt(cluster, source), before, stalled });
}

function refill<T>(map: Map<string, T>, pairs: [string, T][]) {
  for (const [key, value] of pairs) map.set(key, value);
}

function restoreLine(cluster: Cluster, line: Line, successors: [Place, Place][]) {
  if (line.is === 'node') install(cluster, line.record.facts, line.record).zone.declaredLost = line.declaredLost;
  else if (line.is === 'workload') {
    const workload = Object.assign(new Workload(line.record.spec, cluster.resources), line.record);
    cluster.workloads.set(workload.name, workload);
    for (const [node, withRole] of line.holds) addHold(cluster, workload, cluster.node(node), withRole);
    for (const [node, score] of line.scores) setScore(workload, cluster.node(node), score);
  } else if (line.is === 'copies') {
    for (const saved of line.copies) {
      restoreCopy(cluster, cluster.workload(line.workload), saved);
      if (saved.successor) successors.push([saved.place, saved.successor]);
    }
  } else if (line.is === 'command') restoreCommand(cluster, line);
  else if (line.is === 'digests') refill(cluster.seen[line.age].digests, line.pairs);
  else if (line.is === 'latest') refill(cluster.seen[line.age].latest, line.pairs);
}

function restoreCluster({ record, resources, horizon, until }: Line & { is: 'cluster' }, into?: Cluster): Cluster {
  const cluster = Object.assign(into ?? new Cluster(record.head.cluster), record);
  cluster.now = Date.parse(record.head.time);
  for (const name of resources) cluster.resources.numberOf(name);
  cluster.seen.horizon = horizon;
  cluster.seen.young.until = until.young;
  cluster.seen.old.until = until.old;
  return cluster;
}

/** Gives nothing for a snapshot that another version wrote, or that is cut short; read the ledger instead. */
export function restore(lines: Iterable<string>, into?: Cluster): Cluster | undefined {
  let cluster: Cluster | undefined;
  const successors: [Place, Place][] = [];
  for (const text of lines) {
    const line: Line = JSON.parse(text);
    if (line.is === 'cluster' && line.version === VERSION) cluster = restoreCluster(line, into);
    if (!cluster) return undefined;
    restoreLine(cluster, line, successors);
    if (line.is !== 'end') continue;
    for (const [from, to] of successors) {
      const [copy, successor] = [copyAt(cluster, from), copyAt(cluster, to)];
      copy.successor = successor;
      successor.predecessor = copy;
    }
    return cluster;
  }
  return undefined;
}
