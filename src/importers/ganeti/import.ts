// A Ganeti cluster as events.
import { append, type Deployment, type Importer, Names, type Transcript } from '../transcript.ts';
import { type Cluster, type Group, type Instance, type Node, readCluster } from './format.ts';
import { Tags, tagLabels } from './tags.ts';

/** What htools assumes of a cluster with no policy. */
const DEFAULT_RATIOS = { cpuRatio: 4, spindleRatio: 32 };
const STOPPED: Instance['status'][] = ['ADMIN_down', 'ADMIN_offline', 'USER_down', 'ERROR_down'];

type Amounts = Record<string, string | number>;

const mebibytes = (count: number) => `${Math.max(0, count)}Mi`;
const thousandths = (amount: number) => Math.max(0, Math.floor(amount * 1000 + 1e-6) / 1000);
const hasLocalDisks = ({ template }: Instance) => ['drbd', 'plain', 'file', 'mixed'].includes(template);
const sum = (instances: Instance[], amount: (instance: Instance) => number) =>
  instances.reduce((total, instance) => total + amount(instance), 0);

function ratiosOf({ policies }: Cluster, group?: Group) {
  return policies.findLast((one) => one.group === group) ?? policies.findLast((one) => !one.group) ?? DEFAULT_RATIOS;
}

const isSilent = ({ memory, ownMemory, freeMemory, disk, freeDisk, cores }: Node) =>
  [memory, ownMemory, freeMemory, disk, freeDisk, cores].includes(undefined);

/** What is neither free nor an instance's belongs to something else, and cannot be given out. */
function capacityOf(node: Node, guests: Instance[], cluster: Cluster) {
  const { memory = 0, ownMemory = 0, freeMemory = 0, disk = 0, freeDisk = 0, cores = 0, spindles = 0 } = node;
  const running = guests.filter(({ primary, status }) => primary === node && !STOPPED.includes(status));
  const { cpuRatio, spindleRatio } = ratiosOf(cluster, node.group);
  // An offline node's free room was not measured.
  const usable = (total: number, accounted: number) => mebibytes(node.offline ? total : Math.min(total, accounted));
  return {
    memory: usable(memory - ownMemory, freeMemory + sum(running, (instance) => instance.memory)),
    disk: usable(disk, freeDisk + sum(guests.filter(hasLocalDisks), (instance) => instance.disk)),
    // The policy's overcommit is the cluster's ratio, so a group's own ratio scales its nodes.
    cpu: thousandths((cores * cpuRatio - node.ownCpus) / ratiosOf(cluster).cpuRatio),
    spindles: thousandths(node.exclusiveStorage ? spindles : spindles * spindleRatio),
  };
}

function workloadOf(instance: Instance, tags: Tags): Deployment {
  const { name, primary, secondary, template, status } = instance;
  const spindles = (primary.exclusiveStorage ? instance.spindles : undefined) ?? instance.spindleUse;
  const stored: Amounts = hasLocalDisks(instance) ? { disk: mebibytes(instance.disk), spindles } : {};
  const running: Amounts = status === 'ADMIN_offline' ? {} : { memory: mebibytes(instance.memory), cpu: instance.cpus };
  const { require, prefer } = tags.rulesOf(instance);
  const common = {
    workload: name,
    labels: { ...tagLabels(instance.tags), template, mirrored: secondary ? 'yes' : 'no' },
    require: [secondary ? { together: 'group' } : { match: { group: primary.group.name } }, ...require],
    prefer,
    frozen: STOPPED.includes(status) || instance.forthcoming || undefined,
  };
  if (secondary)
    return { ...common, stateful: true, replicas: 2, primaries: 1, resources: stored, primaryResources: running };
  return {
    ...common,
    stateful: hasLocalDisks(instance),
    replicas: 1,
    overlap: false,
    resources: { ...stored, ...running },
  };
}

function addInstance(instance: Instance, tags: Tags, transcript: Transcript) {
  const { place, name: workload, primary, secondary, status } = instance;
  const data = workloadOf(instance, tags);
  transcript.add(place, { type: 'deploy.requested', data });
  for (const [index, { name: node }] of (secondary ? [primary, secondary] : [primary]).entries()) {
    const role = secondary && (index === 0 ? 'primary' : 'standby');
    transcript.add(place, {
      type: 'replica.observed',
      data: { workload, node, replica: `${workload}:${index}`, index, role },
    });
  }
  const note = (text: string) => transcript.note(place, `${workload} ${text}`);
  if (data.frozen)
    note(`is ${instance.forthcoming ? 'forthcoming' : status}; it is frozen, and keeps its room as if it ran`);
  if (!instance.autoBalance)
    note('has auto_balance off, which is left out: it is balanced and reserved for like the others');
  if (secondary && secondary.group !== primary.group)
    note('is split over two node groups; once thawed, one of its copies is replaced');
}

function noteOmissions({ groups, nodes, instances, policies }: Cluster, transcript: Transcript) {
  for (const { place, name, allocation, networks, tags } of groups) {
    if (allocation === 'unallocable')
      transcript.note(place, `${name} is unallocable, so its nodes are cordoned: they take no replacements either`);
    if (allocation === 'last_resort')
      transcript.note(place, `${name} is a last resort, which is left out; new workloads can prefer to avoid it`);
    if (networks.length > 0) transcript.note(place, `the networks of ${name} are left out`);
    if (tags.length > 0) transcript.note(place, `the tags of ${name} are left out`);
  }
  for (const node of nodes) {
    if (isSilent(node))
      transcript.note(node.place, `${node.name} has unknown sizes, which count as 0, and it counts as failed`);
    if (node.speed !== 1) transcript.note(node.place, `the CPU speed of ${node.name} is left out`);
  }
  const shared = instances.find((instance) => !hasLocalDisks(instance));
  if (shared)
    transcript.note(shared.place, 'no failover room is reserved for this and the other instances on shared storage');
  for (const { place } of policies)
    transcript.note(place, 'the limits on instance sizes and disk templates are left out; the ratios are kept');
}

export const importGaneti: Importer = (text, transcript) => {
  const cluster = readCluster(text);
  const tags = new Tags(cluster, transcript);
  const guests = new Map<Node | undefined, Instance[]>();
  for (const instance of cluster.instances)
    for (const node of [instance.primary, instance.secondary]) append(guests, node, instance);

  const policy = cluster.policies.findLast(({ group }) => !group);
  transcript.add(policy?.place ?? 'line 1', {
    type: 'policy.changed',
    data: { overcommit: { cpu: ratiosOf(cluster).cpuRatio } },
  });
  for (const node of cluster.nodes) {
    const labels = { ...tagLabels(node.tags), ...tags.locationsOf(node), group: node.group.name };
    const capacity = capacityOf(node, guests.get(node) ?? [], cluster);
    transcript.add(node.place, { type: 'node.joined', data: { node: node.name, capacity, labels } });
  }
  const names = new Names();
  for (const instance of cluster.instances) {
    // htools lets two instances have one name.
    const name = names.claim(instance.name);
    if (name !== instance.name)
      transcript.note(instance.place, `${instance.name} is taken, so this instance is ${name}`);
    addInstance(Object.assign(instance, { name }), tags, transcript);
  }
  for (const node of cluster.nodes) {
    const data = { node: node.name };
    if (node.group.allocation === 'unallocable') transcript.add(node.place, { type: 'node.cordoned', data });
    // Offline says that Ganeti leaves a node alone, not that it is powered off.
    if (node.offline || isSilent(node)) transcript.add(node.place, { type: 'node.failed', data });
  }
  noteOmissions(cluster, transcript);
};
