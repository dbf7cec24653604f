// What events do to nodes and zones.
import type { EventData } from '../../contract/events.ts';
import type { Resources } from '../../contract/quantity.ts';
import { changeCopy, dropCopy, dropHold } from '../accounts.ts';
import { Address } from '../address.ts';
import type { Cluster } from '../cluster.ts';
import { Node, type NodeRecord, type Zone } from '../node.ts';
import type { OpenCommand } from '../open-command.ts';
import { shared } from '../size.ts';
import { close, forgetIfGone, stall } from './closing.ts';
import { forfeitRole, halt, markBehind } from './standing.ts';

function zoneNamed(cluster: Cluster, name: string): Zone {
  const zone = cluster.zones.get(name) ?? { name, nodes: new Set(), down: 0, declaredLost: false };
  cluster.zones.set(name, zone);
  return zone;
}

function leaveZone(cluster: Cluster, node: Node) {
  const { zone } = node;
  zone.nodes.delete(node);
  if (node.outage) zone.down--;
  if (zone.nodes.size === 0) cluster.zones.delete(zone.name);
}

export function measure(cluster: Cluster, node: Node) {
  const factors = new Map(Object.entries(cluster.policy.overcommit));
  const vectorOf = (resources: Resources) => cluster.resources.sizeOf(resources).grains;
  const limit = vectorOf(node.facts.capacity).map((grains, resource) => {
    const factor = factors.get(cluster.resources.all[resource] ?? '');
    // A factor such as 1.1 has no exact double, so the product is taken in millionths.
    return factor ? Number((BigInt(grains) * BigInt(Math.round(factor * 1e6))) / 1_000_000n) : grains;
  });
  node.limit = shared(limit);
  if (node.facts.overhead || node.overhead.length > 0) node.overhead = vectorOf(node.facts.overhead ?? {});
}

/** Makes a node, or gives a known one new facts. */
export function install(cluster: Cluster, facts: EventData<'node.joined'>, record: Partial<NodeRecord>): Node {
  const zone = zoneNamed(cluster, facts.zone);
  const node = cluster.nodes.get(facts.node) ?? Object.assign(new Node(facts, zone), record);
  if (node.zone !== zone) leaveZone(cluster, node);
  if (!zone.nodes.has(node) && node.outage) zone.down++;
  zone.nodes.add(node);
  if (node.facts !== facts) node.address = new Address(facts);
  node.facts = facts;
  node.zone = zone;
  measure(cluster, node);
  cluster.nodes.set(node.name, node);
  return node;
}

export function join(cluster: Cluster, facts: EventData<'node.joined'>) {
  const isNew = !cluster.nodes.has(facts.node);
  const node = install(cluster, facts, { upSince: cluster.now });
  node.changedBy = cluster.head.position;
  cluster.touchNode(node, 'facts');
  // A new node without an index is taken for the one that was ordered first.
  const order = cluster.orders.find(({ index }) => index === facts.index || (isNew && facts.index === undefined));
  if (order) cancelOrders(cluster, order.workload, [order.index]);
}

export function cancelOrders(cluster: Cluster, name: string, indexes: number[]) {
  cluster.orders = cluster.orders.filter(({ index, workload }) => workload !== name || !indexes.includes(index));
  const workload = cluster.workloads.get(name);
  if (workload) cluster.touchWorkload(workload);
}

export function changeNode(cluster: Cluster, node: Node, change: Partial<NodeRecord>) {
  if ('outage' in change) node.zone.down += Number(Boolean(change.outage)) - Number(Boolean(node.outage));
  Object.assign(node, change);
  node.changedBy = cluster.head.position;
  cluster.touchNode(node, 'status');
}

function commandsOn(node: Node): OpenCommand[] {
  return [...node.copies].flatMap(({ replica: { command } }) => (command?.node === node ? [command] : []));
}

/** No command for the node can finish any more. */
function voidCommands(cluster: Cluster, node: Node) {
  for (const command of new Set(commandsOn(node))) {
    stall(cluster, command);
    close(cluster, command, 'void');
  }
  if (node.fence) close(cluster, node.fence, 'void');
}

function forgetScores(cluster: Cluster, node: Node) {
  for (const workload of node.scoredBy) {
    workload.scores?.delete(node);
    cluster.touchWorkload(workload);
  }
  node.scoredBy.clear();
}

function powerOff(cluster: Cluster, node: Node) {
  voidCommands(cluster, node);
  for (const copy of node.copies) {
    const { workload, stale, state, role } = copy;
    if (!workload.spec.stateful && role === 'standby' && (stale || state === 'stopping')) dropCopy(cluster, copy);
    else halt(cluster, copy);
    forgetIfGone(cluster, workload);
  }
}

/** The nodes fail in one moment, so none of them falls behind another. */
export function fail(cluster: Cluster, nodes: Node[], fenced: boolean, by: 'node' | 'zone' | 'fence') {
  const { now, head, policy } = cluster;
  for (const node of nodes) {
    const { outage } = node;
    const withZone = by !== 'node' && (outage ? outage.withZone : by === 'zone');
    changeNode(cluster, node, {
      outage: { since: now, cause: head.position, ...outage, fenced: fenced || Boolean(outage?.fenced), withZone },
      relapses: outage ? node.relapses : now < node.settlesAt(policy) ? node.relapses + 1 : 0,
    });
  }
  for (const node of nodes) {
    for (const command of commandsOn(node)) stall(cluster, command);
    for (const hold of node.holds) dropHold(cluster, hold);
    forgetScores(cluster, node);
    for (const copy of node.copies) {
      if (copy.heir) changeCopy(cluster, copy, { heir: false });
      if (copy.workload.favourite === node.name) copy.workload.favourite = undefined;
    }
    if (fenced) powerOff(cluster, node);
  }
  markAllBehind(cluster, nodes);
}

function markAllBehind(cluster: Cluster, nodes: Node[]) {
  const workloads = new Set(nodes.flatMap((node) => [...node.copies].map((copy) => copy.workload)));
  for (const workload of workloads) markBehind(cluster, workload);
}

export function recover(cluster: Cluster, nodes: Node[]) {
  for (const node of nodes) {
    if (!node.outage) continue;
    changeNode(cluster, node, { outage: undefined, upSince: cluster.now });
    if (node.zone.down * 2 <= node.zone.nodes.size) node.zone.declaredLost = false;
  }
  markAllBehind(cluster, nodes);
}

export function loseZone(cluster: Cluster, zone: Zone, fenced: boolean) {
  zone.declaredLost = true;
  fail(cluster, [...zone.nodes], fenced, 'zone');
}

export function restoreZone(cluster: Cluster, zone: Zone) {
  zone.declaredLost = false;
  const taken = [...zone.nodes].filter((node) => node.outage?.withZone);
  recover(cluster, taken);
}

export function remove(cluster: Cluster, node: Node) {
  voidCommands(cluster, node);
  for (const hold of node.holds) dropHold(cluster, hold);
  forgetScores(cluster, node);
  for (const copy of node.copies) {
    const { workload } = copy;
    if (!copy.ending && !copy.successor) workload.lost++;
    forfeitRole(cluster, copy);
    dropCopy(cluster, copy);
    workload.changedBy = cluster.head.position;
    cluster.touchWorkload(workload);
    forgetIfGone(cluster, workload);
  }
  leaveZone(cluster, node);
  cluster.nodes.delete(node.name);
  cluster.touchNode(node, 'facts');
}
