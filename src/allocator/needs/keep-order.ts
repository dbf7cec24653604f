import { byIndex, type Copy } from '../../cluster/replica.ts';
import { compareRanks } from '../choice/ranking.ts';
import { domainOf } from '../choice/tally.ts';

/**
 * Orders copies so that every start of the list is spread as well as it can be: scaling down drops the end. A copy's
 * place in each of its domains stands for the count that it would have met on arriving, so sorting by those places
 * is what placing them one by one would give. `tier` outranks spread, and `weakness` breaks its ties before the index.
 */
export function keepOrder(
  copies: Copy[],
  spread: string[],
  tier: (copy: Copy) => number,
  weakness: (copy: Copy) => number,
): Copy[] {
  const items = copies
    .toSorted((a, b) => weakness(a) - weakness(b) || byIndex(a, b))
    .map((copy, order) => ({ copy, rank: [tier(copy), ...spread.map(() => 0), 0, order] }));
  const sort = () => items.sort((a, b) => compareRanks(a.rank, b.rank));
  const finestFirst = spread.toReversed().sort((a, b) => Number(b === 'node') - Number(a === 'node'));
  for (const label of finestFirst) {
    const seen = new Map<string, number>();
    for (const { copy, rank } of sort()) {
      const domain = domainOf(copy.node, label);
      const place = seen.get(domain) ?? 0;
      seen.set(domain, place + 1);
      rank[1 + spread.indexOf(label)] = label === 'node' ? Math.min(place, 1) : place;
      if (label === 'node') rank[1 + spread.length] = place;
    }
  }
  return sort().map(({ copy }) => copy);
}
