// Answers `allot capacity`: plays the loss of nodes or zones, if any is asked about, and counts what fits afterwards.
import { countTiers } from '../allocator/capacity/tiers.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { byName, type Node } from '../cluster/node.ts';
import type { Workload } from '../cluster/workload.ts';
import type { Capacity, CapacityQuestion, Loss } from '../contract/api/capacity.ts';
import { InputError, NotFound } from '../contract/errors.ts';
import { unknownName } from '../contract/fields.ts';
import { Worker } from '../worker/worker.ts';
import { Simulation } from './simulation.ts';

type Lost = CapacityQuestion['without'][number];

function nodesIn({ nodes, zones }: Cluster, lost: Lost): Node[] {
  const found = 'node' in lost ? nodes.get(lost.node) : zones.get(lost.zone);
  if (found) return 'nodes' in found ? [...found.nodes] : [found];
  throw new NotFound(
    'node' in lost ? unknownName('node', lost.node, nodes.keys()) : unknownName('zone', lost.zone, zones.keys()),
  );
}

function standingOf({ copies, spec, ended }: Workload) {
  const serving = [...copies].filter((copy) => copy.serving);
  return {
    // One on every node loses nothing by having fewer nodes, as long as it runs.
    replicas: Math.min(serving.length, spec.replicas === 'all' ? 1 : spec.replicas - ended),
    primaries: Math.min(serving.filter(({ role }) => role === 'primary').length, spec.primaries),
    hasData: spec.stateful && [...copies].some((copy) => copy.holdsCurrentData && !copy.node.outage),
  };
}

/** The nodes fail, powered off, and stay down. The cluster is thawed, since the question is what repairs could do. */
function lose(worker: Worker, cluster: Cluster, without: Lost[]): Loss {
  const nodes = [...new Set(without.flatMap((lost) => nodesIn(cluster, lost)))].sort(byName);
  const workloads = [...cluster.workloads.values()].filter(({ deployed }) => deployed).sort(byName);
  const before = workloads.map((workload) => ({ workload, had: standingOf(workload) }));
  const events = [
    { type: 'policy.changed', data: { frozen: false } },
    ...without.map((lost) => ({ type: 'node' in lost ? 'node.failed' : 'zone.lost', data: { ...lost, fenced: true } })),
  ].map((event, i) => ({
    specversion: '1.0',
    id: `${cluster.head.hash}-${i}`,
    source: 'capacity',
    subject: cluster.name,
    ...event,
  }));
  for (const _ of new Simulation({ worker }).run(events));
  const harmed = before.flatMap(({ workload, had }) => {
    const has = standingOf(workload);
    const [replicas, primaries] = [
      Math.max(0, had.replicas - has.replicas),
      Math.max(0, had.primaries - has.primaries),
    ];
    const dataLost = had.hasData && !has.hasData;
    const reason = workload.waiting?.reason;
    return replicas + primaries > 0 || dataLost
      ? { workload: workload.name, replicas, primaries, dataLost, reason }
      : [];
  });
  return { nodes: nodes.map(({ name }) => name), survives: harmed.length === 0, harmed };
}

/** It changes the cluster, which must be a private copy. */
export function capacityOf(cluster: Cluster, { shape, without, placements, ...terms }: CapacityQuestion): Capacity {
  if (!shape && without.length === 0) throw new InputError('give a shape, or nodes or zones to do without');
  if (!shape && (terms.shrinkTo || terms.limit))
    throw new InputError('a limit, or a shape to shrink to, needs a shape');
  cluster.observers = [];
  cluster.rebalance = undefined;
  const worker = new Worker();
  const machine = worker.adopt(cluster);
  const loss = without.length > 0 ? lose(worker, cluster, without) : undefined;
  if (!shape) return { fits: 0, tiers: [], refusals: {}, nodes: [], loss };
  const counted = countTiers(machine.allocator, shape, terms);
  return { ...counted, placements: placements ? counted.placements : undefined, loss };
}
