import type { Cluster } from '../../cluster/cluster.ts';
import { byName, type Node } from '../../cluster/node.ts';
import { plus } from '../../cluster/size.ts';
import type { Workload } from '../../cluster/workload.ts';
import type { Problem, Remedy } from '../../contract/api/status.ts';
import type { Hindrance } from '../../contract/commands.ts';
import { formatQuantity, formatResources, type Resources } from '../../contract/quantity.ts';
import { describeHindrance } from '../../simulator/sentences.ts';
import type { Remedies } from './remedies.ts';

const NODES_NAMED = 3;

const replicas = (count: number) => `${count} ${count === 1 ? 'replica' : 'replicas'}`;

const nodesOf = ({ copies }: Workload, test: (node: Node) => unknown) =>
  [...new Set([...copies].map(({ node }) => node))].filter(test).sort(byName).slice(0, NODES_NAMED);

/** Replicas and replacements that find no room. */
export const deficitOf = ({ waiting, blocked }: Workload) =>
  (waiting?.reason === 'no-room' ? waiting.missing : 0) + (blocked?.reason === 'no-room' ? blocked.blocked : 0);

export class WorkloadProblems {
  readonly #cluster: Cluster;
  readonly #offer: Remedies;

  constructor(cluster: Cluster, offer: Remedies) {
    this.#cluster = cluster;
    this.#offer = offer;
  }

  fault({ name, fault }: Workload): Problem {
    const message = `${name} is set aside, since the allocator failed on it: ${fault}`;
    return { kind: 'fault', workload: name, message, remedies: [this.#redeploy('to try it again')] };
  }

  frozen({ name }: Workload): Problem {
    const message = `${name} is frozen, and gets no commands`;
    return { kind: 'frozen', workload: name, message, remedies: [this.#redeploy('with frozen: false')] };
  }

  noPrimary(workload: Workload): Problem {
    const unfenced = [...workload.copies].some(({ role, node }) => role !== 'standby' && node.outage);
    const remedies = this.#remedies(workload, unfenced ? 'fencing' : 'backoff');
    return { kind: 'no-primary', workload: workload.name, message: `${workload.name} has no primary`, remedies };
  }

  waiting(workload: Workload, waiting: NonNullable<Workload['waiting']>): Problem {
    return {
      kind: 'waiting',
      workload: workload.name,
      message: `${workload.name} lacks ${replicas(waiting.missing)}: ${describeHindrance(waiting)}`,
      since: new Date(waiting.since).toISOString(),
      count: waiting.missing,
      remedies: this.#remedies(workload, waiting.reason),
    };
  }

  blocked(workload: Workload, blocked: NonNullable<Workload['blocked']>): Problem {
    const draining = nodesOf(workload, (node) => node.drain);
    const [first] = draining;
    const drain = first ? `, which blocks the drain of ${draining.map(({ name }) => name).join(', ')}` : '';
    const remedies = this.#remedies(workload, blocked.reason);
    if (first && !workload.spec.stateful && !first.drain?.force && blocked.reason === 'no-room') {
      remedies.push(this.#offer.send('to stop it all the same', 'drain.requested', { node: first.name, force: true }));
    }
    if (first) remedies.push(this.#offer.send('to call off the drain', 'node.uncordoned', { node: first.name }));
    return {
      kind: 'blocked',
      workload: workload.name,
      node: first?.name,
      message: `${replicas(blocked.blocked)} of ${workload.name} cannot leave${drain}: ${describeHindrance(blocked)}`,
      since: new Date(blocked.since).toISOString(),
      count: blocked.blocked,
      remedies,
    };
  }

  deficit(workload: Workload): Problem {
    const { name, size } = workload;
    const count = deficitOf(workload);
    const each = formatResources(size.plain);
    const ordered = this.#cluster.orders.filter((order) => order.workload === name).length;
    const remedies = [this.#join(workload)];
    if (!this.#cluster.policy.provision) {
      remedies.push(this.#offer.send('to have nodes ordered', 'policy.changed', { provision: true }));
    }
    const room = `room for ${replicas(count)}${each ? ` of ${each}` : ''}`;
    const message = `${name} needs ${room}${ordered > 0 ? `; nodes on order: ${ordered}` : ''}`;
    return { kind: 'deficit', workload: name, message, count, resources: size.plain, remedies };
  }

  #redeploy(when: string): Remedy {
    return this.#offer.run(`deploy it again, ${when}`, 'publish', 'FILE');
  }

  #join({ size, primarySize }: Workload): Remedy {
    const least: Resources = this.#cluster.resources.plainOf(plus(size.grains, primarySize.grains));
    const amounts = Object.entries(Object.keys(least).length > 0 ? least : { cpu: 1 });
    const capacity = amounts.map(([name, amount]) => [`capacity.${name}`, exactly(name, amount)]);
    const data = { node: 'NAME', ...Object.fromEntries(capacity) };
    return this.#offer.send('once there is a node that its rules allow, with at least this', 'node.joined', data);
  }

  #remedies(workload: Workload, reason: Hindrance): Remedy[] {
    const offer = this.#offer;
    const [down] = nodesOf(workload, (node) => node.outage && !(reason === 'fencing' && node.outage.fenced));
    const [zone] = this.#cluster.lostZones().sort(byName);
    const explain = offer.run('for the reasons, node by node', 'explain', workload.name);
    if (reason === 'frozen' && !this.#cluster.policy.frozen) return [this.#redeploy('with frozen: false')];
    if (reason === 'frozen') return [offer.send('to thaw the cluster', 'policy.changed', { frozen: false })];
    if (reason === 'held' && zone) {
      return [
        offer.send('once the zone is back', 'zone.restored', { zone: zone.name }),
        offer.send('to use what room the other zones have', 'policy.changed', { zoneLoss: 'fill' }),
        explain,
      ];
    }
    if (!down || reason === 'no-room' || reason === 'dependency' || reason === 'backoff') return [explain];
    const node = down.name;
    if (reason === 'fencing') return [offer.send('once it is powered off', 'node.failed', { node, fenced: true })];
    return [
      offer.send('once it is back', 'node.recovered', { node }),
      reason === 'grace'
        ? offer.send('if it is gone for good', 'node.removed', { node })
        : offer.send('to give up its data', 'node.removed', { node, deleteData: true }),
    ];
  }
}

/** The short form, unless that would round. */
function exactly(resource: string, amount: number): string | number {
  const short = formatQuantity(resource, amount);
  return short.includes('.') ? amount : short;
}
