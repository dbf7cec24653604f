import { seal } from '../../src/ledger/chain.ts';

/** Entries that are sealed and numbered, for tests of storage, which never folds them. */
export function notes(cluster, from, count, text = '') {
  return Array.from({ length: count }, (_, i) =>
    seal({ v: 1, cluster, position: from + i, time: '2030-01-01T00:00:00.000Z', prev: '', kind: 'gap', message: text }),
  );
}

export async function linesIn(ledger, partition = 0, from = 0) {
  const all = [];
  for await (const { lines } of ledger.read(partition, from)) for (const line of lines) all.push(line);
  return all;
}

export const linesOf = (...batches) => batches.flat().map((sealed) => sealed.line);
