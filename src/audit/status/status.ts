import { imbalanceOf } from '../../allocator/balance/imbalance.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { byName, compareText, type Node } from '../../cluster/node.ts';
import { byIndex } from '../../cluster/replica.ts';
import type { Workload } from '../../cluster/workload.ts';
import type { Status } from '../../contract/api/status.ts';
import type { Moment } from '../../contract/moment.ts';
import { problemsOf } from './problems.ts';
import { Watch } from './watch.ts';

export const DEFAULT_LIMIT = 20;

export interface StatusOptions {
  /** For what is overdue. By default, the time of the last entry. */
  now?: number;
  /** The most nodes, workloads and problems of a kind to list. */
  limit?: number;
}

/** The oldest few, by name. Finding the first few by name would mean looking at all. */
function some<T extends { name: string }>(all: Map<string, T>, limit: number): T[] {
  const taken: T[] = [];
  for (const one of all.values()) {
    if (taken.length >= limit) break;
    taken.push(one);
  }
  return taken.sort(byName);
}

export function stateOf({ outage, drain, cordoned, copies }: Node): Status['nodes'][number]['state'] {
  if (outage) return outage.fenced ? 'fenced' : 'down';
  if (!drain) return cordoned ? 'cordoned' : 'up';
  const staying = drain.only && (drain.only === 'primaries' ? 'standby' : 'primary');
  return [...copies].every(({ role }) => role === staying) ? 'drained' : 'draining';
}

function describeWorkload({ name, spec, deployed, copies }: Workload): Status['workloads'][number] {
  const all = [...copies].sort((a, b) => byIndex(a, b) || compareText(a.node.name, b.node.name));
  return {
    workload: name,
    replicas: deployed ? spec.replicas : 0,
    ready: all.filter((copy) => copy.serving).length,
    placements: all.map(({ replica, node, role, state }) => ({
      replica: replica.id,
      node: node.name,
      role,
      state,
      down: node.outage !== undefined,
    })),
  };
}

const imbalances = new WeakMap<Cluster['head'], Status['imbalance']>();

/** It takes one pass over the nodes and workloads, so it is kept until the next entry. */
function imbalanceAtHead(cluster: Cluster): Status['imbalance'] {
  const imbalance = imbalances.get(cluster.head) ?? imbalanceOf(cluster);
  imbalances.set(cluster.head, imbalance);
  return imbalance;
}

export const problemsAtHead = (cluster: Cluster) =>
  problemsOf(cluster, Watch.of(cluster), cluster.now, DEFAULT_LIMIT).problems;

/** It depends on the state alone. But for the imbalance, a later call costs what has changed and what it lists. */
export function statusOf(cluster: Cluster, { now = cluster.now, limit = DEFAULT_LIMIT }: StatusOptions = {}): Status {
  const { head, nodes, workloads, replicas, commands, resources, zones, rebalance } = cluster;
  const watch = Watch.of(cluster);
  const { problems, omitted, total } = problemsOf(cluster, watch, now, limit);
  const lost = cluster.lostZones();
  const plainOf = (sums: bigint[] = []) => resources.plainOf(sums.map(Number));
  return {
    ...head,
    totals: {
      problems: total,
      nodes: nodes.size,
      workloads: workloads.size,
      replicas: replicas.size,
      openCommands: commands.size,
    },
    problems,
    imbalance: imbalanceAtHead(cluster),
    rebalance: rebalance && { position: rebalance.cause, plan: rebalance.plan, steps: rebalance.steps.length },
    zones: [...zones.values()].sort(byName).map((zone) => ({
      zone: zone.name,
      lost: lost.includes(zone),
      nodes: zone.nodes.size,
      down: zone.down,
      capacity: plainOf(watch.sums.get(zone.name)?.limit),
      used: plainOf(watch.sums.get(zone.name)?.used),
    })),
    nodes: some(nodes, limit).map((node) => ({
      node: node.name,
      zone: node.zone.name,
      state: stateOf(node),
      replicas: node.copies.size,
      capacity: resources.plainOf(node.limit),
      used: resources.plainOf(node.used),
    })),
    workloads: some(workloads, limit).map(describeWorkload),
    omitted: {
      problems: omitted,
      nodes: Math.max(0, nodes.size - limit),
      workloads: Math.max(0, workloads.size - limit),
    },
  };
}

/** The time of a question about a moment. At a position it is that entry's, which the state knows. */
export const timeOf = (moment: Moment) => ('time' in moment ? moment.time : undefined);

/** The same for a live cluster, whose present is now. */
export const nowAt = (moment: Moment | undefined) => (moment ? timeOf(moment) : Date.now());
