// A place in the whole ledger is one offset for each partition.
import type { LedgerReader } from '../ledger/ledger.ts';

export const endsOf = (ledger: LedgerReader) =>
  Promise.all(Array.from({ length: ledger.partitions }, (_, partition) => ledger.end(partition)));

export const reaches = (offsets: number[], ends: number[]) => ends.every((end, i) => (offsets[i] ?? 0) >= end);
