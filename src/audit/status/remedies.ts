// The command lines that a status offers. Names come from publishers, so each word is quoted for the shell.
import { objectionTo } from '../../cluster/admission.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { byName, type Node, type Zone } from '../../cluster/node.ts';
import type { Vector } from '../../cluster/size.ts';
import type { Remedy } from '../../contract/api/status.ts';
import type { Event, EventType } from '../../contract/events.ts';
import { formatQuantity } from '../../contract/quantity.ts';

type Removal = Extract<Event, { type: 'node.removed' | 'zone.removed' }>;

const shellWord = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** The short form, unless that would round. */
function exactly(resource: string, amount: number): string | number {
  const short = formatQuantity(resource, amount);
  return short.includes('.') ? amount : short;
}

export class Remedies {
  readonly cluster: Cluster;

  constructor(cluster: Cluster) {
    this.cluster = cluster;
  }

  send(when: string, type: EventType, data: Record<string, string | number | boolean> = {}): Remedy {
    const fields = Object.entries(data).map(([field, value]) => `${field}=${value}`);
    return this.#run(when, 'send', type, ...fields);
  }

  explain(workload: string, when = 'for the reasons, node by node'): Remedy {
    return this.#run(when, 'explain', workload);
  }

  deploy(when: string): Remedy {
    return this.#run(when, 'publish', 'FILE');
  }

  recover({ name: node }: Node, when = 'once it is back'): Remedy {
    return this.send(when, 'node.recovered', { node });
  }

  /** `zone.restored` undoes only `zone.lost`. A zone that was lost node by node comes back so. */
  restore({ name: zone, declaredLost, nodes }: Zone): Remedy {
    const [firstDown] = declaredLost ? [] : [...nodes].filter((node) => node.outage).sort(byName);
    if (!firstDown) return this.send('once the zone is back', 'zone.restored', { zone });
    return this.recover(firstDown, 'for each node that is back');
  }

  removeNode({ name: node }: Node): Remedy[] {
    return this.#remove({ node }, (deleteData) => ({ type: 'node.removed', data: { node, deleteData } }));
  }

  removeZone({ name: zone }: Zone): Remedy[] {
    return this.#remove({ zone }, (deleteData) => ({ type: 'zone.removed', data: { zone, deleteData } }));
  }

  /** Capitals stand for what the operator fills in. */
  join(when: string, least: Vector): Remedy {
    const { resources, zones } = this.cluster;
    const amounts = Object.entries(resources.plainOf(least));
    const capacity = amounts.map(([name, amount]) => [`capacity.${name}`, exactly(name, amount)]);
    // Left out, it would found a zone named `default` beside the real ones.
    const zone = [...zones.keys()].some((name) => name !== 'default') && { zone: 'ZONE' };
    const size = capacity.length > 0 ? Object.fromEntries(capacity) : { 'capacity.cpu': 1 };
    return this.send(when, 'node.joined', { node: 'NAME', ...zone, ...size });
  }

  /** The mildest form that the worker would accept, if it would accept any. */
  #remove(name: Record<string, string>, removal: (deleteData: boolean) => Removal): Remedy[] {
    const [mild, drastic] = [removal(false), removal(true)];
    if (!objectionTo(this.cluster, mild)) return [this.send('if it is gone for good', mild.type, name)];
    if (objectionTo(this.cluster, drastic)) return [];
    const when = 'if it is gone for good; this gives up data that has no other current copy';
    return [this.send(when, drastic.type, { ...name, deleteData: true })];
  }

  #run(when: string, verb: string, ...words: string[]): Remedy {
    const { name } = this.cluster;
    const options = [
      ...(name === 'default' ? [] : [`--cluster=${name}`]),
      ...(words.some((word) => word.startsWith('-')) ? ['--'] : []),
    ];
    return { when, run: ['allot', verb, ...options, ...words].map(shellWord).join(' ') };
  }
}
