// A Kubernetes cluster as events.
import type { Deployment, Importer, Transcript } from '../transcript.ts';
import { type Node, readDump } from './dump.ts';
import { type Family, readFamilies } from './families.ts';
import { labelsOf, NodeRules } from './node-rules.ts';
import { PodRules } from './pod-rules.ts';
import { capacityOf } from './requests.ts';

/** What the scheduler does for a pod that states no spread. */
const USUAL_SPREAD = [
  { spread: 'node', maxSkew: 3 },
  { spread: 'zone', maxSkew: 5 },
];

function workloadOf(family: Family, nodeRules: NodeRules, podRules: PodRules): Deployment {
  const { name, kind, first, pods, resources, labels } = family;
  const { priority, restartPolicy, schedulingGates, topologySpreadConstraints } = first.spec;
  const onNodes = nodeRules.of(family);
  const amongPods = podRules.of(
    family,
    topologySpreadConstraints.length > 0 ? nodeRules.allowedBy(onNodes.require) : [],
  );
  const [isDaemon, stateful] = [kind === 'DaemonSet', kind === 'StatefulSet'];
  const spreadsAsUsual = pods.length > 1 && !isDaemon && topologySpreadConstraints.length === 0;
  return {
    workload: name,
    replicas: isDaemon ? 'all' : pods.length,
    resources,
    owner: first.metadata.namespace,
    labels: Object.fromEntries(labels),
    priority: priority || undefined,
    ...(stateful && { stateful, maxPerNode: null }),
    once: (restartPolicy !== 'Always' && !isDaemon && !stateful) || undefined,
    // allot's own spread would move pods that Kubernetes is content with.
    spread: [],
    require: [...onNodes.require, ...amongPods.require],
    prefer: [...amongPods.prefer, ...onNodes.prefer, ...(spreadsAsUsual ? USUAL_SPREAD : [])],
    scores: [...onNodes.scores, ...amongPods.scores],
    frozen: schedulingGates.length > 0 || undefined,
  };
}

function adopt({ name: workload, kind, pods }: Family, transcript: Transcript) {
  const ordinals = pods.map(({ id }) => Number(/-(\d{1,9})$/.exec(id)?.[1]));
  const isNumbered = kind === 'StatefulSet' && new Set(ordinals.filter((ordinal) => ordinal >= 0)).size === pods.length;
  let next = 0;
  for (const [at, { place, id: replica, spec }] of pods.entries()) {
    if (!spec.nodeName) continue;
    const index = isNumbered ? ordinals[at] : next++;
    transcript.add(place, { type: 'replica.observed', data: { workload, node: spec.nodeName, replica, index } });
  }
}

function noteOmissions({ name, first: { place, spec } }: Family, transcript: Transcript) {
  const note = (text: string) => transcript.note(place, `${name} ${text}`);
  if (spec.volumes.some((volume) => volume.persistentVolumeClaim ?? volume.ephemeral)) {
    note('claims volumes; which nodes can reach them is not in the file, and is left out');
  }
  if (spec.resourceClaims.length > 0) note('claims devices, which are left out');
  if (spec.schedulingGates.length > 0) note('waits at a scheduling gate, so it is frozen');
  if (spec.schedulerName !== 'default-scheduler')
    note(`is placed by ${spec.schedulerName}, whose own rules are left out`);
  if (spec.preemptionPolicy === 'Never' && spec.priority > 0)
    note('never preempts in Kubernetes, but its priority lets it here');
}

function addState({ place, metadata, spec, status }: Node, transcript: Transcript) {
  const data = { node: metadata.name };
  if (spec.unschedulable) transcript.add(place, { type: 'node.cordoned', data });
  const isReady = status.conditions.some((condition) => condition.type === 'Ready' && condition.status === 'True');
  if (!isReady) transcript.add(place, { type: 'node.failed', data });
}

export const importKubernetes: Importer = (text, transcript) => {
  const { nodes, pods } = readDump(text, transcript);
  for (const node of nodes.values()) {
    const { name, labels } = node.metadata;
    const zone = labels['topology.kubernetes.io/zone'] || labels['failure-domain.beta.kubernetes.io/zone'] || undefined;
    const data = { node: name, zone, capacity: capacityOf(node), labels: Object.fromEntries(labelsOf(node)) };
    transcript.add(node.place, { type: 'node.joined', data });
  }
  const families = readFamilies(pods, nodes, transcript);
  const [nodeRules, podRules] = [new NodeRules([...nodes.values()], transcript), new PodRules(families, transcript)];
  for (const family of families) {
    transcript.add(family.first.place, { type: 'deploy.requested', data: workloadOf(family, nodeRules, podRules) });
    adopt(family, transcript);
    noteOmissions(family, transcript);
  }
  for (const node of nodes.values()) addState(node, transcript);
};
