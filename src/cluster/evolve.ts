// The one fold. It applies what the ledger says, and never asks the allocator.
import type { Fact, Sealed } from '../contract/entries.ts';
import type { Event, EventData } from '../contract/events.ts';
import type { Cluster } from './cluster.ts';
import { answer } from './fold/answers.ts';
import { changeNode, fail, join, loseZone, measure, recover, remove, restoreZone } from './fold/nodes.ts';
import { requestRebalance, unsettle } from './fold/rebalance.ts';
import { evolveStep } from './fold/steps.ts';
import * as workloads from './fold/workloads.ts';
import type { Head } from './open-command.ts';

/** An entry does not follow the one before it. */
export class BrokenChain extends Error {}

function changePolicy(cluster: Cluster, change: EventData<'policy.changed'>) {
  cluster.policy = { ...cluster.policy, ...change };
  cluster.policyChangedBy = cluster.head.position;
  cluster.resources.sizeOf(cluster.policy.minResources);
  for (const node of change.overcommit ? cluster.nodes.values() : []) {
    measure(cluster, node);
    cluster.touchNode(node, 'status');
  }
  cluster.touchPolicy();
}

function evolveEvent(cluster: Cluster, { type, data }: Event): void {
  const cause = cluster.head.position;
  switch (type) {
    case 'command.succeeded':
      return answer(cluster, data.command, 'succeeded');
    case 'command.failed':
      return answer(cluster, data.command, 'failed');
    case 'node.joined':
      return join(cluster, data);
    case 'node.failed':
      return fail(cluster, [cluster.node(data.node)], data.fenced, 'node');
    case 'node.recovered':
      return recover(cluster, [cluster.node(data.node)]);
    case 'node.cordoned':
      return changeNode(cluster, cluster.node(data.node), { cordoned: true });
    case 'node.uncordoned':
      return changeNode(cluster, cluster.node(data.node), { cordoned: false, drain: undefined });
    case 'drain.requested': {
      const { node, ...terms } = data;
      return changeNode(cluster, cluster.node(node), { cordoned: true, drain: { ...terms, cause } });
    }
    case 'node.removed':
      return remove(cluster, cluster.node(data.node));
    case 'zone.lost':
      return loseZone(cluster, cluster.zone(data.zone), data.fenced);
    case 'zone.restored':
      return restoreZone(cluster, cluster.zone(data.zone));
    case 'zone.removed':
      for (const node of cluster.zone(data.zone).nodes) remove(cluster, node);
      return;
    case 'deploy.requested':
      return workloads.deploy(cluster, data);
    case 'undeploy.requested':
      return workloads.undeploy(cluster, cluster.workload(data.workload));
    case 'replica.observed':
      return workloads.observe(cluster, data);
    case 'replica.failed':
      return workloads.crash(cluster, data);
    case 'replica.completed':
      return workloads.complete(cluster, data);
    case 'move.requested':
      return workloads.requestMove(cluster, data);
    case 'promote.requested':
      return workloads.requestPromotion(cluster, data);
    case 'promotion.scored':
      return workloads.scorePromotion(cluster, data);
    case 'rebalance.requested':
      return requestRebalance(cluster, data);
    case 'policy.changed':
      return changePolicy(cluster, data);
  }
}

/** The head of the entry that comes next. */
export const nextHead = ({ name, head }: Cluster, time: string): Head => ({
  cluster: name,
  position: head.position + 1,
  time,
  hash: '',
});

/** Folds an entry that may not be sealed yet. `conclude` must follow. */
export function evolveFact(cluster: Cluster, fact: Fact, head: Head) {
  if (head.time !== cluster.head.time) cluster.now = Date.parse(head.time);
  cluster.head = head;
  if (fact.kind === 'opened') cluster.policy = fact.policy;
  if (fact.kind === 'decision') for (const step of fact.steps) evolveStep(cluster, step, head);
  if (fact.kind !== 'event') return;
  cluster.seen.add(fact.event, fact.digest, cluster.now);
  if (!fact.event.type.startsWith('command.')) cluster.fault = undefined;
  if (fact.event.type !== 'command.succeeded' && fact.event.type !== 'rebalance.requested') unsettle(cluster);
  evolveEvent(cluster, fact.event);
}

/** The ids of the commands that the entry being folded has made void, oldest first. */
export const voidedIds = ({ voided }: Cluster) =>
  voided.toSorted((a, b) => a.issued.sequence - b.issued.sequence).map(({ issued }) => issued.id);

export function conclude(cluster: Cluster, head: Head, hash: string) {
  head.hash = hash;
  cluster.head = head;
  if (head.position === 1) cluster.incarnation = hash.slice(0, 8);
  if (cluster.voided.length > 0) cluster.voided = [];
}

/** Folds the next entry of the cluster's ledger. `cluster.observers` hear what it changes. */
export function evolve(cluster: Cluster, { entry, hash }: Pick<Sealed, 'entry' | 'hash'>) {
  const head = nextHead(cluster, entry.time);
  const place = () => `position ${entry.position} of cluster ${JSON.stringify(entry.cluster)}`;
  if (entry.position !== head.position) throw new BrokenChain(`${place()} stands where ${head.position} should`);
  if (entry.prev !== cluster.head.hash) throw new BrokenChain(`${place()} does not follow the entry before it`);
  evolveFact(cluster, entry, head);
  conclude(cluster, head, hash);
}
