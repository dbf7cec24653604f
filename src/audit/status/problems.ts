// What is wrong with a cluster, the gravest first, and what would clear each.

import type { Cluster } from '../../cluster/cluster.ts';
import { byName, type Node, type Zone } from '../../cluster/node.ts';
import type { OpenCommand } from '../../cluster/open-command.ts';
import { at, NOTHING, plus, type Vector } from '../../cluster/size.ts';
import type { Problem, Status } from '../../contract/api/status.ts';
import { formatDuration, millis } from '../../contract/duration.ts';
import { formatResources } from '../../contract/quantity.ts';
import { Remedies } from './remedies.ts';
import { lacksPrimary, type Watch } from './watch.ts';
import { thaw } from './ways-out.ts';
import { blocked, deficit, deficitOf, noPrimary, waiting, workloadFault, workloadFrozen } from './workload-problems.ts';

function clusterFault({ fault }: Cluster, offer: Remedies): Problem {
  const remedies = [offer.send('any event makes it try again', 'policy.changed')];
  return { kind: 'fault', message: `nothing is decided, since the allocator failed: ${fault}`, remedies };
}

function clusterFrozen(_: Cluster, offer: Remedies): Problem {
  return { kind: 'frozen', message: 'the cluster is frozen, and gets no commands', remedies: [thaw(offer)] };
}

function zoneLost(zone: Zone, offer: Remedies): Problem {
  const { name, down, nodes } = zone;
  const extent = nodes.size === 1 && down === 1 ? 'its one node' : `${down} of its ${nodes.size} nodes`;
  const remedies = [offer.restore(zone), ...offer.removeZone(zone)];
  return { kind: 'zone-lost', zone: name, message: `zone ${name} is lost, with ${extent} down`, remedies };
}

function nodeDown(down: Node, offer: Remedies): Problem {
  const { name: node, zone, outage, fence } = down;
  const fencing = outage?.fenced ? ' and fenced' : fence ? ', and its fence is unanswered' : '';
  return {
    kind: 'node-down',
    node,
    zone: zone.name,
    message: `${node} is down${fencing}`,
    since: outage && new Date(outage.since).toISOString(),
    remedies: [offer.recover(down), ...offer.removeNode(down)],
  };
}

function nodeShort(kind: 'overfilled' | 'reserve-breach', node: Node, offer: Remedies): Problem {
  const { cluster } = offer;
  const reserve: Vector = kind === 'overfilled' ? NOTHING : node.reserve;
  const lack = cluster.resources.all.map((_, resource) => Math.max(0, at(reserve, resource) - node.free(resource)));
  const resources = cluster.resources.plainOf(lack);
  const state = kind === 'overfilled' ? 'is overfilled by' : 'could not take over from a failed node, for lack of';
  const remedies = [
    offer.send('to move replicas away, if other nodes have room', 'rebalance.requested'),
    offer.join('before that, if they have none', plus(node.used, reserve)),
  ];
  return { kind, node: node.name, message: `${node.name} ${state} ${formatResources(resources)}`, resources, remedies };
}

/** Commands are open in the order of their issue, so the search ends at the first recent one. */
function overdueIn({ commands, policy }: Cluster, now: number): OpenCommand[] {
  const before = now - millis(policy.overdueAfter);
  const overdue = [];
  for (const command of commands.values()) {
    if (Date.parse(command.entry.time) > before) break;
    if (!command.stalled) overdue.push(command);
  }
  return overdue;
}

function overdue({ issued, entry, node, copy }: OpenCommand, now: number, offer: Remedies): Problem {
  const { id: command, type, data } = issued;
  const what = [type, copy && `of ${copy.replica.id}`, node && `on ${node.name}`].filter(Boolean).join(' ');
  return {
    kind: 'overdue',
    command,
    workload: 'workload' in data ? data.workload : undefined,
    node: node?.name,
    message: `${what} has had no answer for ${formatDuration(now - Date.parse(entry.time))}; is its executor running?`,
    since: entry.time,
    remedies: [
      offer.send('if it was carried out', 'command.succeeded', { command }),
      offer.send('if it was not, or is undone', 'command.failed', { command }),
    ],
  };
}

/** At most `limit` of each kind, so that a flood of one hides no other. */
export function problemsOf(cluster: Cluster, watch: Watch, now: number, limit: number) {
  const problems: Problem[] = [];
  const omitted: Status['omitted']['problems'] = {};
  const offer = new Remedies(cluster);
  let total = 0;
  function list<T>(kind: Problem['kind'], subjects: T[], describe: (subject: T, offer: Remedies) => Problem) {
    total += subjects.length;
    for (const subject of subjects.slice(0, limit)) problems.push(describe(subject, offer));
    if (subjects.length > limit) omitted[kind] = (omitted[kind] ?? 0) + subjects.length - limit;
  }

  const lost = cluster.lostZones().sort(byName);
  const nodes = [...watch.troubledNodes].sort(byName);
  // Room that is being cleared is booked twice, for those that leave and for the one that waits.
  const up = nodes.filter((node) => !node.outage && node.holds.length === 0);
  const workloads = [...watch.troubledWorkloads].sort((a, b) => b.spec.priority - a.spec.priority || byName(a, b));
  const short = workloads.flatMap((workload) => (workload.waiting ? { workload, notice: workload.waiting } : []));
  const stuck = workloads.flatMap((workload) => (workload.blocked ? { workload, notice: workload.blocked } : []));
  const faulty = workloads.filter(({ fault }) => fault);
  const frozen = workloads.filter(({ spec, deployed }) => spec.frozen && deployed);
  const down = nodes.filter(({ outage, zone }) => outage && !lost.includes(zone));
  const overfilled = up.filter((node) => node.overfilled);
  const breached = up.filter((node) => cluster.policy.failoverReserve && node.breachesReserve);

  list('fault', cluster.fault ? [cluster] : [], clusterFault);
  list('fault', faulty, workloadFault);
  list('frozen', cluster.policy.frozen ? [cluster] : [], clusterFrozen);
  list('frozen', frozen, workloadFrozen);
  list('zone-lost', lost, zoneLost);
  list('node-down', down, nodeDown);
  list('no-primary', workloads.filter(lacksPrimary), noPrimary);
  list('waiting', short, waiting);
  list('blocked', stuck, blocked);
  list('overdue', overdueIn(cluster, now), (command) => overdue(command, now, offer));
  list('deficit', workloads.filter(deficitOf), deficit);
  list('overfilled', overfilled, (node) => nodeShort('overfilled', node, offer));
  list('reserve-breach', breached, (node) => nodeShort('reserve-breach', node, offer));
  return { problems, omitted, total };
}
