// Puts one of the allocator's own requests to every node, and keeps the answers.
import { FILTERS } from '../../allocator/choice/filters.ts';
import { compareRanks, Ranking } from '../../allocator/choice/ranking.ts';
import type { Request } from '../../allocator/choice/request.ts';
import { byName, type Node } from '../../cluster/node.ts';
import { at } from '../../cluster/size.ts';
import type { Options } from '../../contract/api/explanation.ts';
import { formatQuantity, formatResources, fromGrains } from '../../contract/quantity.ts';

const MOST_NEAREST = 3;

/** What the node lacks, and the largest share of the request that this is. */
function lackOn(node: Node, { cluster, grains }: Request) {
  const lacks = cluster.resources.all
    .map((name, resource) => ({ name, wanted: at(grains, resource), lack: at(grains, resource) - node.free(resource) }))
    .filter(({ wanted, lack }) => wanted > 0 && lack > 0)
    .sort(byName);
  return { lacks, share: Math.max(0, ...lacks.map(({ wanted, lack }) => lack / wanted)) };
}

function remedy(node: Node, cause: string, detail: string, request: Request): string | undefined {
  const { lacks } = lackOn(node, request);
  if (lacks.some(({ name }) => name === cause)) {
    const more = lacks.map(({ name, lack }) => `${formatQuantity(name, fromGrains(name, lack))} more ${name}`);
    return `${more.join(' and ')} on ${node.name}`;
  }
  const remedies: Record<string, string> = {
    down: `${node.name} recovers`,
    cordoned: `uncordon ${node.name}`,
    spare: `one spare fewer, which frees ${node.name}`,
    ceiling: `a higher ceiling, or the lost zone's return: ${node.name} ${detail}`,
    'shares-node': `a higher maxPerNode: ${node.name} ${detail}`,
  };
  return remedies[cause] ?? `lift what refuses it on ${node.name} (${cause}): ${detail}`;
}

/** For nodes that one filter alone refuses, the change that would satisfy it; one of each kind, the smallest first. */
function nearest(request: Request, nodes: Node[]): string[] {
  const close = nodes.flatMap((node) => {
    const [only, second] = FILTERS.filter((filter) => filter.refuses(node, request));
    const cause = second ? undefined : only?.refuses(node, request);
    return only && cause
      ? [{ node, only, cause, effort: cause === 'shares-node' ? 2 : lackOn(node, request).share }]
      : [];
  });
  close.sort((a, b) => a.effort - b.effort);
  const firsts = [...new Set(close.map(({ only }) => only))].flatMap(
    (filter) => close.find(({ only }) => only === filter) ?? [],
  );
  const remedies = firsts.flatMap(
    ({ node, only, cause }) => remedy(node, cause, only.detail(node, request), request) ?? [],
  );
  const size = formatResources(request.cluster.resources.plainOf(request.grains));
  const fresh = `a new node${size ? ` with ${size}` : ''}${request.rules.require.length > 0 ? ' that its rules allow' : ''}`;
  return [...remedies.slice(0, MOST_NEAREST), ...(request.terms.node ? [] : [fresh])];
}

export function optionsFor(request: Request, question: string, limit: number): Options {
  const ranking = new Ranking(request);
  const nodes = request.terms.node ? [request.terms.node] : [...request.cluster.nodes.values()].sort(byName);
  const answers = nodes.map((node) => ({ node, filter: request.objector(node) }));
  const refused = answers.flatMap(({ node, filter }) =>
    filter ? [{ node, filter, cause: filter.refuses(node, request) ?? '' }] : [],
  );
  const ranked = answers.flatMap(({ node, filter }) => (filter ? [] : [{ node, rank: ranking.of(node) }]));
  ranked.sort((a, b) => compareRanks(a.rank, b.rank));
  const causes = new Map<string, number>();
  for (const { cause } of refused) causes.set(cause, (causes.get(cause) ?? 0) + 1);
  // Those that got furthest through the filters say most about what is missing.
  refused.sort((a, b) => FILTERS.indexOf(b.filter) - FILTERS.indexOf(a.filter));
  const best = ranked[0]?.rank ?? [];
  return {
    question,
    nodes: nodes.length,
    fit: ranked.length,
    causes: Object.fromEntries(causes),
    candidates: ranked.slice(0, limit).map(({ node, rank }, place) => ({
      node: node.name,
      zone: node.zone.name,
      ...ranking.why(node),
      behindOn: place === 0 ? undefined : (ranking.criteria[rank.findIndex((part, i) => part !== best[i])] ?? 'name'),
    })),
    refusals: refused
      .slice(0, limit)
      .map(({ node, filter, cause }) => ({ node: node.name, cause, detail: filter.detail(node, request) })),
    nearest: ranked.length === 0 ? nearest(request, nodes) : [],
  };
}
