// What an operator can do about each thing that hinders a workload.
import { byName, type Node } from '../../cluster/node.ts';
import type { Copy } from '../../cluster/replica.ts';
import type { Workload } from '../../cluster/workload.ts';
import type { Remedy } from '../../contract/api/status.ts';
import type { Hindrance } from '../../contract/commands.ts';
import { DEFAULT_POLICY } from '../../contract/policy.ts';
import type { Remedies } from './remedies.ts';

const NAMED = 3;

type WaysOut = (workload: Workload, offer: Remedies) => Remedy[];

/** The first few, by name, of the nodes that hold such a copy. */
export const nodesOf = ({ copies }: Workload, test: (copy: Copy) => unknown): Node[] =>
  [...new Set([...copies].filter(test).map(({ node }) => node))].sort(byName).slice(0, NAMED);

const backOrGone = (node: Node | undefined, offer: Remedies) =>
  node ? [offer.recover(node, `once ${node.name} is back`), ...offer.removeNode(node)] : [];

export const thaw = (offer: Remedies) => offer.send('to thaw the cluster', 'policy.changed', { frozen: false });
export const thawWorkload = (offer: Remedies) => offer.deploy('deploy it again, with frozen: false');

const frozen: WaysOut = ({ spec }, offer) => [
  ...(offer.cluster.policy.frozen ? [thaw(offer)] : []),
  ...(spec.frozen ? [thawWorkload(offer)] : []),
];

const held: WaysOut = ({ name, blocked }, offer) => {
  const { policy } = offer.cluster;
  const [zone] = policy.zoneLoss === 'fill' ? [] : offer.cluster.lostZones().sort(byName);
  const fill = offer.send('to use what room the other zones have', 'policy.changed', { zoneLoss: 'fill' });
  const allow = offer.send('to let replicas move again', 'policy.changed', { maxMoves: DEFAULT_POLICY.maxMoves });
  return [
    ...(zone ? [offer.restore(zone), fill] : []),
    ...(policy.maxMoves === 0 && blocked?.reason === 'held' ? [allow] : []),
    offer.explain(name),
  ];
};

const grace: WaysOut = (workload, offer) =>
  backOrGone(nodesOf(workload, ({ node, stale }) => node.outage && !stale)[0], offer);

const fencing: WaysOut = (workload, offer) => {
  const isUnfenced = ({ node }: Copy) => node.outage && !node.outage.fenced;
  const [awaited] = nodesOf(workload, (copy) => isUnfenced(copy) && (copy.node.fence || copy.role !== 'standby'));
  const node = awaited ?? nodesOf(workload, isUnfenced)[0];
  return node ? [offer.send('once it is powered off', 'node.failed', { node: node.name, fenced: true })] : [];
};

const dataUnavailable: WaysOut = (workload, offer) => {
  const [current] = nodesOf(workload, (copy) => copy.node.outage && copy.holdsCurrentData);
  const [behind] = nodesOf(workload, (copy) => !copy.node.outage && copy.hasData && copy.behind);
  const ways = backOrGone(current, offer);
  if (!current || !behind || workload.spec.primaries === 0) return ways;
  const promotion = { workload: workload.name, node: behind.name, acceptDataLoss: true };
  return [...ways, offer.send('to go on without the writes that this copy missed', 'promote.requested', promotion)];
};

const dependency: WaysOut = ({ spec }, offer) =>
  spec.after
    .flatMap((name) => {
      const awaited = offer.cluster.workloads.get(name);
      if (!awaited?.deployed) return offer.deploy(`to deploy ${name}, which it comes after`);
      const isReady = !awaited.waiting && [...awaited.copies].some((copy) => copy.serving);
      return isReady ? [] : offer.explain(name, `for why ${name} is not ready`);
    })
    .slice(0, NAMED);

/** A lack of room has its remedies as a deficit, and a pause ends by itself. */
const WAYS_OUT: Record<Hindrance, WaysOut | undefined> = {
  frozen,
  held,
  grace,
  fencing,
  'data-unavailable': dataUnavailable,
  dependency,
  'no-room': undefined,
  backoff: undefined,
};

export function waysOut(workload: Workload, reason: Hindrance, offer: Remedies): Remedy[] {
  const ways = WAYS_OUT[reason]?.(workload, offer) ?? [];
  return ways.length > 0 ? ways : [offer.explain(workload.name)];
}
