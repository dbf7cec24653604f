import { plus } from '../../cluster/size.ts';
import type { Workload } from '../../cluster/workload.ts';
import type { Problem } from '../../contract/api/status.ts';
import type { Hindrance } from '../../contract/commands.ts';
import { formatResources } from '../../contract/quantity.ts';
import { describeHindrance } from '../../contract/sentences.ts';
import type { Remedies } from './remedies.ts';
import { nodesOf, thawWorkload, waysOut } from './ways-out.ts';

type Notice<Field extends 'waiting' | 'blocked'> = { workload: Workload; notice: NonNullable<Workload[Field]> };

const replicas = (count: number) => `${count} ${count === 1 ? 'replica' : 'replicas'}`;

/** Replicas and replacements that find no room. */
export const deficitOf = ({ waiting, blocked }: Workload) =>
  (waiting?.reason === 'no-room' ? waiting.missing : 0) + (blocked?.reason === 'no-room' ? blocked.blocked : 0);

export function workloadFault({ name, fault }: Workload, offer: Remedies): Problem {
  const message = `${name} is set aside, since the allocator failed on it: ${fault}`;
  return { kind: 'fault', workload: name, message, remedies: [offer.deploy('deploy it again, to try it again')] };
}

export function workloadFrozen({ name }: Workload, offer: Remedies): Problem {
  const message = `${name} is frozen, and gets no commands`;
  return { kind: 'frozen', workload: name, message, remedies: [thawWorkload(offer)] };
}

function whyNoPrimary({ spec, copies }: Workload, { cluster }: Remedies): Hindrance {
  const all = [...copies];
  if (spec.frozen || cluster.policy.frozen) return 'frozen';
  if (all.some(({ role, node }) => role !== 'standby' && node.outage && !node.outage.fenced)) return 'fencing';
  return all.some((copy) => copy.holdsCurrentData && !copy.node.outage) ? 'backoff' : 'data-unavailable';
}

export function noPrimary(workload: Workload, offer: Remedies): Problem {
  const remedies = waysOut(workload, whyNoPrimary(workload, offer), offer);
  return { kind: 'no-primary', workload: workload.name, message: `${workload.name} has no primary`, remedies };
}

export function waiting({ workload, notice }: Notice<'waiting'>, offer: Remedies): Problem {
  return {
    kind: 'waiting',
    workload: workload.name,
    message: `${workload.name} lacks ${replicas(notice.missing)}: ${describeHindrance(notice)}`,
    since: new Date(notice.since).toISOString(),
    count: notice.missing,
    remedies: waysOut(workload, notice.reason, offer),
  };
}

export function blocked({ workload, notice }: Notice<'blocked'>, offer: Remedies): Problem {
  const draining = nodesOf(workload, ({ node }) => node.drain);
  const [first] = draining;
  const drain = first ? `, which blocks the drain of ${draining.map(({ name }) => name).join(', ')}` : '';
  const remedies = waysOut(workload, notice.reason, offer);
  if (first && !workload.spec.stateful && !first.drain?.force && notice.reason === 'no-room') {
    remedies.push(offer.send('to stop it all the same', 'drain.requested', { node: first.name, force: true }));
  }
  if (first) remedies.push(offer.send('to call off the drain', 'node.uncordoned', { node: first.name }));
  return {
    kind: 'blocked',
    workload: workload.name,
    node: first?.name,
    message: `${replicas(notice.blocked)} of ${workload.name} cannot leave${drain}: ${describeHindrance(notice)}`,
    since: new Date(notice.since).toISOString(),
    count: notice.blocked,
    remedies,
  };
}

export function deficit(workload: Workload, offer: Remedies): Problem {
  const { name, size, primarySize } = workload;
  const { orders, policy } = offer.cluster;
  const count = deficitOf(workload);
  const each = formatResources(size.plain);
  const ordered = orders.filter((order) => order.workload === name).length;
  const least = plus(size.grains, primarySize.grains);
  const remedies = [offer.join('once there is a node that its rules allow, with at least this', least)];
  if (!policy.provision) remedies.push(offer.send('to have nodes ordered', 'policy.changed', { provision: true }));
  const room = `room for ${replicas(count)}${each ? ` of ${each}` : ''}`;
  const message = `${name} needs ${room}${ordered > 0 ? `; nodes on order: ${ordered}` : ''}`;
  return { kind: 'deficit', workload: name, message, count, resources: size.plain, remedies };
}
