import { byIndex, type Copy } from '../../cluster/replica.ts';
import { domainOf } from '../choice/tally.ts';

/** A small whole number for each copy. */
type Column = number[];

/** Sorts rows by columns, the first of which counts most, and keeps their order on a tie. It takes linear time. */
function sortedBy(columns: Column[], rows: number[]): number[] {
  let sorted = rows;
  for (const column of columns.toReversed()) {
    const buckets: number[][] = [];
    for (const row of sorted) {
      const key = column[row] ?? 0;
      while (buckets.length <= key) buckets.push([]);
      buckets[key]?.push(row);
    }
    if (buckets.length < 2) continue;
    sorted = [];
    for (const bucket of buckets) for (const row of bucket) sorted.push(row);
  }
  return sorted;
}

/**
 * Orders copies so that every start of the list is spread as well as it can be: scaling down drops the end. A copy's
 * place in each of its domains stands for the count that it would have met on arriving, so sorting by those places
 * is what placing them one by one would give. `tier` outranks spread, and `weakness` breaks its ties before the index;
 * both count from 0.
 */
export function keepOrder(
  given: Copy[],
  spread: string[],
  tier: (copy: Copy) => number,
  weakness: (copy: Copy) => number,
): Copy[] {
  const copies = given.toSorted(byIndex);
  const rows = sortedBy([copies.map(weakness)], [...copies.keys()]);
  const columns = [copies.map(tier), ...spread.map((): Column => []), []];
  const inOrder = () =>
    sortedBy(
      columns.filter(({ length }) => length > 0),
      rows,
    );
  const finestFirst = spread.toReversed().sort((a, b) => Number(b === 'node') - Number(a === 'node'));
  for (const label of finestFirst) {
    const seen = new Map<string, number>();
    const domains = copies.map(({ node }) => domainOf(node, label));
    const places = rows.map(() => 0);
    for (const row of inOrder()) {
      const domain = domains[row] ?? '';
      const place = seen.get(domain) ?? 0;
      places[row] = place;
      seen.set(domain, place + 1);
    }
    columns[1 + spread.indexOf(label)] = label === 'node' ? places.map((place) => Math.min(place, 1)) : places;
    if (label === 'node') columns[1 + spread.length] = places;
  }
  return inOrder().flatMap((row) => copies[row] ?? []);
}
