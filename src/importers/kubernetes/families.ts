// Pods, grouped into workloads by their owner.
import type { Resources } from '../../contract/quantity.ts';
import { append, Names, type Transcript } from '../transcript.ts';
import type { Node, Pod } from './dump.ts';
import { requestsOf } from './requests.ts';

export const NAMESPACE = 'kubernetes.io/namespace';
export const WORKLOAD = 'allot/workload';

/** Pods of one owner that ask for the same. */
export interface Family {
  name: string;
  /** The owner's kind, `Node` for a static pod, or `Pod` for one with no owner. */
  kind: string;
  first: Pod;
  pods: Pod[];
  resources: Resources;
  /** The labels that all its pods share, with its namespace, name and host ports. */
  labels: Map<string, string>;
  /** The nodes of its pods that have one. */
  homes: Node[];
  /** All the families of its owner. */
  siblings: Family[];
}

function ownerOf({ metadata }: Pod): { kind: string; name: string } {
  const owner = metadata.ownerReferences.find(({ controller }) => controller);
  if (!owner || owner.kind === 'Node') return { kind: owner?.kind ?? 'Pod', name: metadata.name };
  const suffix = `-${metadata.labels['pod-template-hash']}`;
  const isDeployed = owner.kind === 'ReplicaSet' && owner.name.endsWith(suffix);
  return isDeployed ? { kind: 'Deployment', name: owner.name.slice(0, -suffix.length) } : owner;
}

/** A DaemonSet ties each of its pods to one node by name, which is no rule of the whole. */
function untie({ spec }: Pod) {
  const { nodeAffinity } = spec.affinity;
  const terms = nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  for (const term of terms) term.matchFields = [];
  if (terms.some(({ matchExpressions }) => matchExpressions.length === 0)) {
    nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution = undefined;
  }
}

export const hostPortsOf = ({ spec }: Pod) =>
  [...spec.containers, ...spec.initContainers]
    .flatMap(({ ports }) => ports)
    .flatMap(({ hostPort, protocol }) => (hostPort ? [`port/${protocol}/${hostPort}`] : []));

function isPresent(pod: Pod, nodes: Map<string, Node>, transcript: Transcript): boolean {
  const { place, metadata, spec, status } = pod;
  if (status.phase === 'Succeeded' || status.phase === 'Failed') return false;
  if (metadata.deletionTimestamp) transcript.note(place, 'is being deleted; left out');
  else if (spec.nodeName && !nodes.has(spec.nodeName))
    transcript.note(place, `its node ${spec.nodeName} is not in the file; left out`);
  else return true;
  return false;
}

function labelsOf(name: string, first: Pod, pods: Pod[]): Map<string, string> {
  const { labels, namespace } = first.metadata;
  const shared = Object.entries(labels).filter(([key, value]) =>
    pods.every(({ metadata }) => metadata.labels[key] === value),
  );
  const ports = hostPortsOf(first).map((port): [string, string] => [port, '']);
  return new Map([...shared, ...ports, [NAMESPACE, namespace], [WORKLOAD, name]]);
}

export function readFamilies(pods: Pod[], nodes: Map<string, Node>, transcript: Transcript): Family[] {
  const countsPods = [...nodes.values()].some(({ status }) => 'pods' in status.allocatable);
  const alike = new Map<string, Pod[]>();
  for (const pod of pods.filter((one) => isPresent(one, nodes, transcript))) {
    const { kind, name } = ownerOf(pod);
    if (kind === 'DaemonSet') untie(pod);
    const { nodeSelector, affinity, tolerations, topologySpreadConstraints, priority, schedulingGates } = pod.spec;
    const asks = [
      requestsOf(pod, countsPods),
      hostPortsOf(pod),
      nodeSelector,
      affinity,
      tolerations,
      topologySpreadConstraints,
    ];
    append(alike, JSON.stringify([pod.metadata.namespace, kind, name, asks, priority, schedulingGates]), pod);
  }
  const names = new Names();
  const byOwner = new Map<string, Family[]>();
  return [...alike.values()].flatMap((members) => {
    const [first] = members;
    if (!first) return [];
    const owner = ownerOf(first);
    const plain = `${first.metadata.namespace}/${owner.name}`;
    const name = names.claim(plain);
    if (name !== plain)
      transcript.note(first.place, `differs from the other pods of ${plain}, so it is in the workload ${name}`);
    const family: Family = {
      name,
      kind: owner.kind,
      first,
      pods: members,
      resources: requestsOf(first, countsPods),
      labels: labelsOf(name, first, members),
      homes: members.flatMap(({ spec }) => nodes.get(spec.nodeName ?? '') ?? []),
      siblings: byOwner.get(`${owner.kind} ${plain}`) ?? [],
    };
    family.siblings.push(family);
    byOwner.set(`${owner.kind} ${plain}`, family.siblings);
    return [family];
  });
}
