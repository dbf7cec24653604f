// Events, commands and notices in plain words, for people who do not know the contract yet.
import type { Command, Hindrance, Reason } from './commands.ts';
import type { WorkloadNotice } from './entries.ts';
import type { Event, ReplicaAddress } from './events.ts';
import { formatResources, type Resources } from './quantity.ts';

const BECAUSE: Record<Reason, string> = {
  'node-failed': 'its node failed',
  'zone-lost': 'its zone is lost',
  'replica-failed': 'it failed there',
  'below-real-limits': "the node's overhead leaves it too little",
  'shares-node': 'its node holds too many of them',
  'wrong-size': 'it cannot be resized in place',
  'node-upgrade': 'its node is drained for an upgrade',
  drain: 'its node is drained',
  requested: 'an operator asked for it',
  'soft-drain': 'its node is softly drained',
  exclusivity: 'it must not share a node with another owner',
  'breaks-rule': 'it breaks a required rule',
  spare: 'its node is to be a spare',
  surplus: 'there are more than wanted',
  spread: 'that spreads the workload better',
  score: 'the other node scores higher',
  rebalance: 'that evens out the load',
  'make-room': 'another replica needs the room',
  preempted: 'a higher priority needs the room',
  stale: 'it was replaced while its node was down',
  undeployed: 'the workload is undeployed',
  missing: 'a replica is missing',
  'node-recovered': 'its node is back',
  'fell-behind': 'it missed writes while it was down',
  resize: 'its size changed',
  revision: 'there is a new revision',
  regroup: 'its group was abolished',
  vacant: 'the role is vacant',
  failover: 'the primary was lost',
  unfit: 'its promotion score is negative',
  dependent: 'a workload that depends on the primary cannot run there',
  deficit: 'there is no room',
};

export const HINDERED_BY: Record<Hindrance, string> = {
  'no-room': 'no room',
  held: 'held back by the policy',
  grace: 'a failed node may still come back',
  fencing: 'a node must be fenced first',
  'data-unavailable': 'every current copy of the data is down',
  dependency: 'a workload that it comes after is not ready',
  frozen: 'frozen',
  backoff: 'pausing after a failure, or after rules sent it round in circles',
};

export const because = (reason: Reason) => BECAUSE[reason];

/** What a command does, without its reason: "move web/1 from n2 to n3". */
export function describeCommand({ type, data }: Command): string {
  if (type === 'fence') return `fence ${data.node}`;
  if (type === 'provision') return `provision ${data.count} more for ${data.workload}`;
  const replica = `${data.workload}/${data.index}`;
  return type === 'move' ? `move ${replica} from ${data.from} to ${data.to}` : `${type} ${replica} on ${data.node}`;
}

export const describeRefusals = (refusals: Record<string, number>) =>
  Object.entries(refusals)
    .sort(([, a], [, b]) => b - a)
    .map(([cause, count]) => `${cause} ${count}`)
    .join(', ');

export const describeHindrance = ({ reason, refusals }: { reason: Hindrance; refusals?: Record<string, number> }) =>
  HINDERED_BY[reason] + (refusals ? ` (nodes refuse for: ${describeRefusals(refusals) || 'there are none'})` : '');

export function describeNotice({ type, data }: WorkloadNotice): string {
  const { workload } = data;
  if (type === 'workload.abandoned') return `${workload} gives up ${data.missing} that waited too long`;
  if (type === 'workload.primaries')
    return `${workload} has ${data.nodes.length > 0 ? `its primary on ${data.nodes.join(', ')}` : 'no primary'}`;
  const why = describeHindrance(data);
  if (type === 'workload.waiting')
    return data.missing > 0 ? `${workload} is ${data.missing} short: ${why}` : `${workload} waits no more`;
  return data.blocked > 0
    ? `${workload} has ${data.blocked} that cannot leave: ${why}`
    : `${workload} is blocked no more`;
}

const replicaAt = ({ replica, workload, node }: ReplicaAddress) => replica ?? `${workload} on ${node}`;
const sized = (resources: Resources) => (Object.keys(resources).length > 0 ? ` (${formatResources(resources)})` : '');

export function describeEvent({ type, data }: Event): string {
  switch (type) {
    case 'node.joined':
      return `node ${data.node} joins zone ${data.zone}${sized(data.capacity)}`;
    case 'node.failed':
      return `node ${data.node} fails${data.fenced ? ', and is powered off' : ''}`;
    case 'node.recovered':
      return `node ${data.node} recovers`;
    case 'node.cordoned':
    case 'node.uncordoned':
    case 'node.removed':
      return `node ${data.node} is ${type.slice('node.'.length)}`;
    case 'drain.requested':
      return `node ${data.node} is to be drained${data.only ? ` of ${data.only}` : ''}`;
    case 'zone.lost':
    case 'zone.restored':
    case 'zone.removed':
      return `zone ${data.zone} is ${type.slice('zone.'.length)}`;
    case 'deploy.requested': {
      const count =
        data.replicas === 'all' ? 'on all nodes' : `with ${data.replicas} replica${data.replicas === 1 ? '' : 's'}`;
      return `${data.stateful ? 'stateful ' : ''}${data.workload} is deployed ${count}${sized(data.resources)}`;
    }
    case 'undeploy.requested':
      return `${data.workload} is undeployed`;
    case 'replica.observed':
      return `${data.workload} is found running on ${data.node}${data.role === 'primary' ? ' as primary' : ''}`;
    case 'replica.failed':
      return `${replicaAt(data)} crashes`;
    case 'replica.completed':
      return `${replicaAt(data)} completes`;
    case 'move.requested':
      return `${replicaAt(data)} is asked to move${data.to ? ` to ${data.to}` : ''}`;
    case 'promote.requested':
      return `${data.workload} is asked to have its primary on ${data.node}`;
    case 'promotion.scored':
      return `${data.workload} scores ${data.score} for the role on ${data.node}`;
    case 'rebalance.requested':
      return 'a rebalance is requested';
    case 'policy.changed':
      return `the policy changes: ${JSON.stringify(data)}`;
    case 'command.succeeded':
      return `command ${data.command} succeeds`;
    case 'command.failed':
      return `command ${data.command} fails${data.error ? `: ${data.error}` : ''}`;
  }
}
