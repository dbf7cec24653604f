// What events do to workloads and their replicas.
import type { EventData, ReplicaAddress } from '../../contract/events.ts';
import type { WorkloadSpec } from '../../contract/workload.ts';
import { addCopy, book, changeCopy, dropCopy, dropHold, reclaim } from '../accounts.ts';
import { type Cluster, missing } from '../cluster.ts';
import type { Node } from '../node.ts';
import { byIndex, Copy } from '../replica.ts';
import { fitsIn, type Size, same } from '../size.ts';
import { Workload } from '../workload.ts';
import { close, forgetIfGone } from './closing.ts';
import { countFailure, dismissHeirs, halt, markBehind, noteRoleTaken } from './standing.ts';

/** The copy that an event means: of a moving replica the one that runs, and on a node the lowest index. */
export function addressed(cluster: Cluster, { replica, workload, node }: ReplicaAddress): Copy | undefined {
  const copies = replica ? cluster.replicas.get(replica)?.copies : cluster.nodes.get(node ?? '')?.copies;
  return [...(copies ?? [])]
    .filter((copy) => !copy.stale || copy.workload.spec.stateful)
    .filter((copy) => (workload ?? copy.workload.name) === copy.workload.name)
    .filter((copy) => (node ?? copy.node.name) === copy.node.name)
    .sort(byIndex)[0];
}

const copyAt = (cluster: Cluster, address: ReplicaAddress) =>
  addressed(cluster, address) ?? missing('replica', JSON.stringify(address));

function noteRequest(cluster: Cluster, workload: Workload) {
  workload.changedBy = cluster.head.position;
  workload.fault = undefined;
  cluster.touchWorkload(workload);
}

/** Data that changes both its partitioning and its room at once might not fit on the way. */
function mayResizeInPlace(workload: Workload, next: WorkloadSpec, size: Size): boolean {
  const { replicas, groups } = workload.spec;
  if (!next.stateful || (replicas === next.replicas && groups === next.groups)) return true;
  return groups === next.groups && next.replicas > replicas && fitsIn(workload.size.grains, size.grains);
}

function redeploy(cluster: Cluster, workload: Workload, spec: WorkloadSpec) {
  const size = cluster.resources.sizeOf(spec.resources);
  const inPlace = mayResizeInPlace(workload, spec, size);
  for (const hold of workload.holds) dropHold(cluster, hold);
  if (spec.primaries !== workload.spec.primaries) dismissHeirs(cluster, workload);
  if (!spec.once || spec.revision !== workload.spec.revision || !workload.deployed) workload.ended = 0;
  if (spec.replicas !== workload.spec.replicas) workload.lost = 0;
  for (const copy of workload.copies) book(cluster, copy, -1);
  workload.spec = spec;
  workload.unrest = undefined;
  workload.deployed = true;
  workload.size = size;
  workload.primarySize = cluster.resources.sizeOf(spec.primaryResources);
  for (const copy of workload.copies) {
    if (same(copy.size.grains, size.grains)) copy.size = size;
    else copy.fixedSize ||= !inPlace;
    book(cluster, copy, 1);
    cluster.touchCopy(copy);
  }
  reclaim(cluster, workload);
}

export function deploy(cluster: Cluster, spec: WorkloadSpec) {
  let workload = cluster.workloads.get(spec.workload);
  if (workload) redeploy(cluster, workload, spec);
  else {
    workload = new Workload(spec, cluster.resources);
    workload.epoch = cluster.epochFloor;
    cluster.workloads.set(workload.name, workload);
  }
  workload.version++;
  noteRequest(cluster, workload);
}

export function undeploy(cluster: Cluster, workload: Workload) {
  for (const hold of workload.holds) dropHold(cluster, hold);
  dismissHeirs(cluster, workload);
  workload.deployed = false;
  noteRequest(cluster, workload);
  forgetIfGone(cluster, workload);
}

export function observe(cluster: Cluster, data: EventData<'replica.observed'>) {
  const [workload, node] = [cluster.workload(data.workload), cluster.node(data.node)];
  // Admission lets a known replica through only where it is, so saying it again changes nothing.
  if (data.replica && cluster.replicas.has(data.replica)) return;
  const id = data.replica ?? unusedId(cluster, `${workload.name}-a${cluster.head.position}`);
  const replica = { id, index: data.index ?? workload.freeIndexes().next().value, copies: [], command: undefined };
  const copy = new Copy(
    workload,
    replica,
    node,
    data.resources ? cluster.resources.sizeOf(data.resources) : workload.size,
  );
  const { groups, revision } = workload.spec;
  copy.state = 'ready';
  copy.role = data.role;
  copy.hasData = true;
  copy.placedAt = cluster.head.position;
  copy.group = data.group ?? replica.index % groups;
  copy.revision = data.revision ?? revision;
  addCopy(cluster, copy);
  if (node.outage?.fenced) halt(cluster, copy);
  if (data.role === 'primary') noteRoleTaken(cluster, workload);
  workload.epoch = Math.max(workload.epoch, data.epoch ?? 0);
  markBehind(cluster, workload);
  noteRequest(cluster, workload);
}

/** Made ids hold a number that never recurs, but an adopted replica may have any id. */
export function unusedId(cluster: Cluster, id: string): string {
  const short = id.length > 240 ? id.slice(-240).replace(/^\p{Surrogate}/u, '') : id;
  return cluster.replicas.has(short) ? unusedId(cluster, `${short}x`) : short;
}

export function crash(cluster: Cluster, address: ReplicaAddress) {
  const copy = copyAt(cluster, address);
  countFailure(cluster, copy, false);
  if (copy.state !== 'ready') return;
  // A move goes on: its target may be running by now, and only the answer says so.
  const { command } = copy.replica;
  if (command?.copy === copy) close(cluster, command, 'void');
  halt(cluster, copy);
}

export function complete(cluster: Cluster, address: ReplicaAddress) {
  const { replica, workload } = copyAt(cluster, address);
  if (replica.command) close(cluster, replica.command, 'void');
  for (const copy of replica.copies) dropCopy(cluster, copy);
  workload.ended++;
  cluster.touchWorkload(workload);
  forgetIfGone(cluster, workload);
}

/** Asking for the node that it is on withdraws a request. */
export function requestMove(cluster: Cluster, { to, ...address }: EventData<'move.requested'>) {
  const copy = copyAt(cluster, address);
  changeCopy(cluster, copy, { request: to === copy.node.name ? undefined : { to, cause: cluster.head.position } });
}

export function requestPromotion(cluster: Cluster, { workload, node, acceptDataLoss }: EventData<'promote.requested'>) {
  const copy = copyAt(cluster, { workload, node });
  if (acceptDataLoss) changeCopy(cluster, copy, { behind: false, stale: false });
  copy.workload.favourite = node;
  noteRequest(cluster, copy.workload);
}

export function setScore(workload: Workload, node: Node, score: number) {
  workload.scores ??= new Map();
  workload.scores.set(node, score);
  node.scoredBy.add(workload);
}

export function scorePromotion(cluster: Cluster, data: EventData<'promotion.scored'>) {
  const workload = cluster.workload(data.workload);
  setScore(workload, cluster.node(data.node), data.score);
  // A request that has been met holds until the scores speak again.
  const favoured = addressed(cluster, { workload: workload.name, node: workload.favourite });
  if (!favoured || favoured.role === 'primary') workload.favourite = undefined;
  noteRequest(cluster, workload);
}
