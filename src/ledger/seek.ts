// Reads one cluster from the middle of the ledger, at the cost of one stretch between snapshots.
import type { Sealed } from '../contract/entries.ts';
import { unseal } from './chain.ts';
import type { Ledger } from './ledger.ts';
import { type Head, type Header, headers, loadSnapshot } from './snapshots.ts';

function headersUpTo(ledger: Ledger, cluster: string, isEarly?: (head: Head) => boolean) {
  const passes = ({ clusters }: Header) => clusters.every((head) => head.cluster !== cluster || isEarly?.(head));
  return headers(ledger, ledger.partitionOf(cluster), isEarly && passes);
}

/** An offset that comes before every entry of the cluster past this position. */
export async function offsetAfter(ledger: Ledger, cluster: string, position: number): Promise<number> {
  for await (const { offset } of headersUpTo(ledger, cluster, (head) => head.position <= position)) return offset;
  return 0;
}

/** The newest snapshot of a cluster whose head passes `isEarly`. The entries after it start at its `offset`. */
export async function snapshotOf(
  ledger: Ledger,
  cluster: string,
  isEarly?: (head: Head) => boolean,
): Promise<(Head & { offset: number; lines: string[] }) | undefined> {
  for await (const header of headersUpTo(ledger, cluster, isEarly)) {
    if (!header.clusters.some((head) => head.cluster === cluster)) return undefined;
    const found = (await loadSnapshot(ledger, ledger.partitionOf(cluster), header, cluster))?.clusters[0];
    if (found) return { ...found, offset: header.offset };
  }
  return undefined;
}

/** A cluster's entries past the position `after`, in order. `from` is an offset known to come before them. */
export async function* entriesOf(
  ledger: Ledger,
  cluster: string,
  { after = 0, from, follow }: { after?: number; from?: number; follow?: AbortSignal } = {},
): AsyncGenerator<Sealed[]> {
  const start = from ?? (await offsetAfter(ledger, cluster, after));
  const mention = `"cluster":${JSON.stringify(cluster)}`;
  for await (const { lines } of ledger.read(ledger.partitionOf(cluster), start, follow)) {
    const candidates = lines.filter((line) => line.includes(mention)).map(unseal);
    const found = candidates.filter(({ entry }) => entry.cluster === cluster && entry.position > after);
    if (found.length > 0) yield found;
  }
}
