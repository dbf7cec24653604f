// Whether a well-formed event is possible in the present state. The fold relies on these checks, and repeats none.
import type { Event, EventData, ReplicaAddress } from '../contract/events.ts';
import { quote, unknownName } from '../contract/fields.ts';
import { LIMITS } from '../contract/limits.ts';
import type { Resources } from '../contract/quantity.ts';
import { passes } from '../contract/rules.ts';
import type { WorkloadSpec } from '../contract/workload.ts';
import type { Cluster } from './cluster.ts';
import { addressed } from './fold/workloads.ts';
import { byName, compareText, type Node } from './node.ts';

/** "field: cause", or nothing if all is well. */
type Objection = string | undefined;

const SUGGEST_AMONG = 200;

function unknown(what: string, name: string, known: Map<string, unknown>, field = what): Objection {
  if (known.has(name)) return undefined;
  // Searching a large cluster for a near name would let a stream of bad events slow it down.
  const problem =
    known.size > SUGGEST_AMONG ? `unknown ${what} ${quote(name)}` : unknownName(what, name, [...known.keys()].sort());
  return `data.${field}: ${problem}`;
}

const unknownNode = ({ nodes }: Cluster, name: string, field?: string) => unknown('node', name, nodes, field);

function notDeployed({ workloads }: Cluster, name: string): Objection {
  const undeployed = workloads.get(name)?.deployed === false;
  return undeployed ? `data.workload: ${quote(name)} is undeployed` : unknown('workload', name, workloads);
}

function tooManyResources({ resources: { all } }: Cluster, ...named: (Resources | undefined)[]): Objection {
  if (named.reduce((most, one) => most + Object.keys(one ?? {}).length, all.length) <= LIMITS.resourceNames)
    return undefined;
  const fresh = new Set(named.flatMap((one) => Object.keys(one ?? {})).filter((name) => !all.includes(name)));
  if (all.length + fresh.size <= LIMITS.resourceNames) return undefined;
  return `data: a cluster has at most ${LIMITS.resourceNames} kinds of resource, and ${quote([...fresh][0])} is one more`;
}

function tooMany(what: string, name: string, known: Map<string, unknown>, limit: number): Objection {
  return known.size >= limit && !known.has(name) ? `data.${what}: a cluster has at most ${limit} ${what}s` : undefined;
}

function removal(nodes: Node[], deleteData: boolean, field: string): Objection {
  const busy = nodes.toSorted(byName).find((node) => !node.outage && node.copies.size > 0);
  if (busy) return `data.${field}: ${quote(busy.name)} is up and holds replicas; drain it first`;
  if (deleteData) return undefined;
  const going = new Set(nodes);
  const [orphan] = nodes
    .flatMap((node) => [...node.copies].filter((copy) => copy.holdsCurrentData).map((copy) => copy.workload))
    .filter(({ spec, deployed }) => spec.stateful && deployed)
    .filter(({ copies }) => ![...copies].some((copy) => copy.holdsCurrentData && !going.has(copy.node)))
    .sort(byName);
  return orphan && `data.deleteData: this holds the last current copy of ${quote(orphan.name)}; say true to lose it`;
}

type Edges = (spec: WorkloadSpec) => string[];

/** The chain by which a workload would come to depend on itself. */
function cycle(cluster: Cluster, proposed: WorkloadSpec, edges: Edges): string[] | undefined {
  const paths = new Map([[proposed.workload, [proposed.workload]]]);
  for (const [name, path] of paths) {
    const workload = cluster.workloads.get(name);
    const spec = name === proposed.workload ? proposed : workload?.deployed && workload.spec;
    for (const next of spec ? edges(spec) : []) {
      if (next === proposed.workload) return [...path, next];
      if (!paths.has(next)) paths.set(next, path.length > 8 ? path : [...path, next]);
    }
  }
  return undefined;
}

function circular(cluster: Cluster, proposed: WorkloadSpec): Objection {
  const specs = () => [
    proposed,
    ...[...cluster.workloads.values()].flatMap(({ name, spec }) => (name === proposed.workload ? [] : [spec])),
  ];
  const partners: Edges = ({ require, workload }) =>
    require.flatMap((rule) => {
      if (!('with' in rule)) return [];
      const { with: other } = rule;
      if (typeof other === 'string') return [other];
      const matching = specs().filter(
        (spec) => spec.workload !== workload && passes(new Map(Object.entries(spec.labels)), other),
      );
      return matching.map((spec) => spec.workload).sort(compareText);
    });
  for (const [field, edges] of Object.entries<Edges>({ require: partners, after: (spec) => spec.after })) {
    const chain = cycle(cluster, proposed, edges);
    if (chain) return `data.${field}: this closes the cycle ${chain.join(' > ')}`;
  }
  return undefined;
}

function deployment(cluster: Cluster, spec: WorkloadSpec): Objection {
  const workload = cluster.workloads.get(spec.workload);
  const version = workload?.version ?? 0;
  if ((spec.ifVersion ?? version) !== version)
    return `data.ifVersion: ${quote(spec.workload)} is at version ${version}`;
  if (workload && workload.copies.size > 0 && workload.spec.stateful !== spec.stateful) {
    return 'data.stateful: cannot change while replicas exist';
  }
  return (
    tooMany('workload', spec.workload, cluster.workloads, LIMITS.workloadsInCluster) ??
    tooManyResources(cluster, spec.resources, spec.primaryResources) ??
    (spec.require.length + spec.after.length > 0 ? circular(cluster, spec) : undefined)
  );
}

function adoption(cluster: Cluster, data: EventData<'replica.observed'>): Objection {
  const objection = notDeployed(cluster, data.workload) ?? unknownNode(cluster, data.node);
  if (objection) return objection;
  const known = cluster.replicas.get(data.replica ?? '')?.copies[0];
  if (known && addressed(cluster, data)) return undefined;
  if (known)
    return `data.replica: ${quote(data.replica)} is a replica of ${quote(known.workload.name)} on ${quote(known.node.name)}`;
  const { copies, indexes } = cluster.workload(data.workload);
  for (const { replica } of data.index !== undefined && data.index < indexes.bound ? copies : []) {
    if (replica.index === data.index) return `data.index: ${quote(replica.id)} has index ${data.index}`;
  }
  return tooManyResources(cluster, data.resources);
}

function noSuchReplica(cluster: Cluster, address: ReplicaAddress): Objection {
  const { replica, workload, node } = address;
  if (addressed(cluster, address)) return undefined;
  if (replica && !cluster.replicas.has(replica)) return `data.replica: unknown replica ${quote(replica)}`;
  return (
    (workload && unknown('workload', workload, cluster.workloads)) ||
    (node && unknownNode(cluster, node)) ||
    `data.node: ${node ? quote(node) : 'no node'} holds no such replica of ${quote(workload ?? replica)}`
  );
}

function moveRequest(cluster: Cluster, { to, ...address }: EventData<'move.requested'>): Objection {
  const spec = addressed(cluster, address)?.workload.spec;
  if (!spec) return noSuchReplica(cluster, address);
  if (spec.replicas === 'all')
    return `data.workload: ${quote(spec.workload)} runs on all nodes, so its replicas never move`;
  if (spec.once) return `data.workload: ${quote(spec.workload)} is a task, and a running task is not moved`;
  return to && unknownNode(cluster, to, 'to');
}

function promotionRequest(cluster: Cluster, data: EventData<'promote.requested'>): Objection {
  const copy = addressed(cluster, data);
  if (!copy) return noSuchReplica(cluster, data);
  if (copy.workload.spec.primaries === 0) return `data.workload: ${quote(data.workload)} has no primaries`;
  if (!(copy.behind || copy.stale) || data.acceptDataLoss) return undefined;
  return `data.acceptDataLoss: the copy on ${quote(data.node)} fell behind; say true to lose the writes that it missed`;
}

function unknownCommand({ commands, incarnation, sequence }: Cluster, id: string): Objection {
  if (commands.has(id)) return undefined;
  const [, prefix, number] = /^(\w+)-([1-9]\d*)$/.exec(id) ?? [];
  const wasIssued = prefix === incarnation && Number(number) <= sequence;
  return wasIssued ? undefined : `data.command: this cluster never issued ${quote(id)}`;
}

export function objectionTo(cluster: Cluster, { type, data }: Event): Objection {
  switch (type) {
    case 'command.succeeded':
    case 'command.failed':
      return unknownCommand(cluster, data.command);
    case 'node.joined':
      return (
        tooMany('node', data.node, cluster.nodes, LIMITS.nodesInCluster) ??
        tooManyResources(cluster, data.capacity, data.overhead)
      );
    case 'node.failed':
    case 'node.recovered':
    case 'node.cordoned':
    case 'node.uncordoned':
    case 'drain.requested':
      return unknownNode(cluster, data.node);
    case 'node.removed':
      return unknownNode(cluster, data.node) ?? removal([cluster.node(data.node)], data.deleteData, 'node');
    case 'zone.lost':
    case 'zone.restored':
      return unknown('zone', data.zone, cluster.zones);
    case 'zone.removed':
      return (
        unknown('zone', data.zone, cluster.zones) ??
        removal([...cluster.zone(data.zone).nodes], data.deleteData, 'zone')
      );
    case 'deploy.requested':
      return deployment(cluster, data);
    case 'undeploy.requested': {
      const keepsData = cluster.workloads.get(data.workload)?.spec.stateful && !data.deleteData;
      if (keepsData) return `data.deleteData: ${quote(data.workload)} is stateful; say true to delete its data`;
      return unknown('workload', data.workload, cluster.workloads);
    }
    case 'replica.observed':
      return adoption(cluster, data);
    case 'replica.failed':
      return noSuchReplica(cluster, data);
    case 'replica.completed': {
      const isService = addressed(cluster, data)?.workload.spec.once === false;
      return isService
        ? 'data.workload: only a replica of a `once` workload can complete'
        : noSuchReplica(cluster, data);
    }
    case 'move.requested':
      return moveRequest(cluster, data);
    case 'promote.requested':
      return promotionRequest(cluster, data);
    case 'promotion.scored':
      return notDeployed(cluster, data.workload) ?? unknownNode(cluster, data.node);
    case 'policy.changed':
      return tooManyResources(cluster, data.minResources);
    case 'rebalance.requested':
      return undefined;
  }
}
