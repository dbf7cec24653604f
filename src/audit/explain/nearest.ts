// When no node fits: the single changes that would let one.
import { FILTERS, type Filter } from '../../allocator/choice/filters.ts';
import type { Refusal, Request } from '../../allocator/choice/request.ts';
import { shortfall } from '../../allocator/choice/room.ts';
import { byName } from '../../cluster/node.ts';
import { at } from '../../cluster/size.ts';
import { formatQuantity, formatResources, fromGrains } from '../../contract/quantity.ts';

const MOST_NEAREST = 3;
/** More than a whole request's worth of resources, since replicas are kept apart on purpose. */
const EFFORT_OF_SHARING = 2;

function remedyFor({ node, filter, cause }: Refusal, request: Request): string {
  const { cluster, grains } = request;
  const lacks = cluster.resources.all
    .map((name, resource) => ({ name, wanted: at(grains, resource), lack: at(grains, resource) - node.free(resource) }))
    .filter(({ wanted, lack }) => wanted > 0 && lack > 0)
    .sort(byName);
  if (lacks.some(({ name }) => name === cause)) {
    const more = lacks.map(({ name, lack }) => `${formatQuantity(name, fromGrains(name, lack))} more ${name}`);
    return `${more.join(' and ')} on ${node.name}`;
  }
  const detail = filter.detail(node, request);
  const remedies: Record<string, string> = {
    down: `${node.name} recovers`,
    cordoned: `uncordon ${node.name}`,
    spare: `one spare fewer, which frees ${node.name}`,
    ceiling: `a higher ceiling, or the lost zone's return: ${node.name} ${detail}`,
    'shares-node': `a higher maxPerNode: ${node.name} ${detail}`,
  };
  return remedies[cause] ?? `lift what refuses it on ${node.name} (${cause}): ${detail}`;
}

type Miss = Refusal & { effort: number };
const byEffort = (a: Miss, b: Miss) => a.effort - b.effort || byName(a.node, b.node);

/** For nodes that one filter alone refuses, the change that would satisfy it; one of each kind, the smallest first. */
export function nearest(request: Request, refused: Refusal[]): string[] {
  const closest = new Map<Filter, Miss>();
  for (const { node, filter, cause } of refused) {
    const effort = cause === 'shares-node' ? EFFORT_OF_SHARING : shortfall(node, request.grains);
    const miss = { node, filter, cause, effort };
    const rival = closest.get(filter);
    if (rival && byEffort(rival, miss) < 0) continue;
    if (FILTERS.every((other) => other === filter || !other.refuses(node, request))) closest.set(filter, miss);
  }
  const misses = [...closest.values()].sort(byEffort).slice(0, MOST_NEAREST);
  const size = formatResources(request.cluster.resources.plainOf(request.grains));
  const fresh = `a new node${size ? ` with ${size}` : ''}${request.rules.require.length > 0 ? ' that its rules allow' : ''}`;
  return [...misses.map((miss) => remedyFor(miss, request)), ...(request.terms.node ? [] : [fresh])];
}
