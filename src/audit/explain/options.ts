// Puts one of the allocator's own requests to every node, and keeps the answers.
import TinyQueue from 'tinyqueue';
import { FILTERS } from '../../allocator/choice/filters.ts';
import { Ranking } from '../../allocator/choice/ranking.ts';
import { countCauses } from '../../allocator/choice/refusals.ts';
import type { Refusal, Request } from '../../allocator/choice/request.ts';
import { standings } from '../../allocator/choice/standings.ts';
import { byName } from '../../cluster/node.ts';
import type { Options } from '../../contract/api/explanation.ts';
import { nearest } from './nearest.ts';

function firstOf<T>(count: number, next: () => T | undefined): T[] {
  const items: T[] = [];
  while (items.length < count) {
    const item = next();
    if (item === undefined) break;
    items.push(item);
  }
  return items;
}

function candidatesFor(request: Request, limit: number): Options['candidates'] {
  const ranking = new Ranking(request);
  const order = standings(request, ranking);
  const ranked = firstOf(limit, () => order.next().value);
  const best = ranked[0]?.rank ?? [];
  return ranked.map(({ node, rank }, place) => ({
    node: node.name,
    zone: node.zone.name,
    ...ranking.why(node),
    behindOn: place === 0 ? undefined : (ranking.criteria[rank.findIndex((part, i) => part !== best[i])] ?? 'name'),
  }));
}

/** Those that got furthest through the filters say most about what is missing. */
const furthestFirst = (a: Refusal, b: Refusal) =>
  a.filter === b.filter ? byName(a.node, b.node) : FILTERS.indexOf(b.filter) - FILTERS.indexOf(a.filter);

export function optionsFor(request: Request, question: string, limit: number): Options {
  const nodes = request.terms.node ? [request.terms.node] : [...request.cluster.nodes.values()];
  const refused: Refusal[] = [];
  for (const node of nodes) {
    const refusal = request.refusal(node);
    if (refusal) refused.push(refusal);
  }
  const fit = nodes.length - refused.length;
  const furthest = new TinyQueue([...refused], furthestFirst);
  return {
    question,
    nodes: nodes.length,
    fit,
    causes: countCauses(refused),
    candidates: candidatesFor(request, Math.min(fit, limit)),
    refusals: firstOf(limit, () => furthest.pop()).map(({ node, filter, cause }) => ({
      node: node.name,
      cause,
      detail: filter.detail(node, request),
    })),
    nearest: fit > 0 ? [] : nearest(request, refused),
  };
}
