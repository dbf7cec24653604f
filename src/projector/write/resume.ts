// Brings the fold back to where the tables stand.
import { sql } from 'drizzle-orm';
import { Cluster } from '../../cluster/cluster.ts';
import { evolve } from '../../cluster/evolve.ts';
import { restore } from '../../cluster/snapshot.ts';
import { quote } from '../../contract/fields.ts';
import { unseal } from '../../ledger/chain.ts';
import type { LedgerReader } from '../../ledger/ledger.ts';
import { type Header, headers, loadSnapshot } from '../../ledger/snapshots.ts';
import { clusters, placements, progress } from '../schema.ts';
import { type Database, ONE_MOMENT } from '../store/store.ts';
import { Recording } from './recording.ts';
import type { Mark } from './statement.ts';

/** The tables hold entries that the ledger does not. */
export class OtherLedger extends Error {}

/** Where a projector begins. */
export interface Start {
  mark: Mark;
  recording: Recording;
  /** For each partition, the batch that holds its first entry to store, and how many lines come before that one. */
  places: { offset: number; skip: number }[];
}

type Positions = Map<string, number>;

export const beginning = (ledger: LedgerReader): Start => ({
  mark: { writer: '', entries: 0 },
  recording: new Recording(),
  places: Array.from({ length: ledger.partitions }, () => ({ offset: 0, skip: 0 })),
});

export const storedHeads = (db: Database) =>
  db
    .select({ cluster: clusters.cluster, position: clusters.position, hash: clusters.hash })
    .from(clusters)
    .orderBy(clusters.cluster);

async function readStored(db: Database) {
  const { cluster, replica, node, fromPosition } = placements;
  const fromTime = sql`round(extract(epoch from ${placements.fromTime}) * 1000)`.mapWith(Number);
  const [mark] = await db.select({ writer: progress.writer, entries: progress.entries }).from(progress);
  const placed = await db.select({ cluster, replica, node, fromPosition, fromTime }).from(placements);
  return { mark, placed, heads: await storedHeads(db) };
}

async function newestSnapshot(ledger: LedgerReader, partition: number, stored: Positions) {
  const isEarly = (header: Header) => header.clusters.every((one) => one.position <= (stored.get(one.cluster) ?? 0));
  for await (const header of headers(ledger, partition, isEarly)) {
    const saved = (await loadSnapshot(ledger, partition, header))?.clusters.map(({ lines }) => restore(lines));
    if (saved?.every((cluster) => cluster !== undefined)) return { offset: header.offset, saved };
  }
  return { offset: 0, saved: [] };
}

async function foldStored(ledger: LedgerReader, partition: number, stored: Positions, folded: Map<string, Cluster>) {
  let { offset, saved } = await newestSnapshot(ledger, partition, stored);
  for (const cluster of saved) folded.set(cluster.name, cluster);
  for await (const { start, next, lines } of ledger.read(partition, offset)) {
    for (const [skip, line] of lines.entries()) {
      const sealed = unseal(line);
      const { cluster: name, position } = sealed.entry;
      if (position > (stored.get(name) ?? 0)) return { offset: start, skip };
      const cluster = folded.get(name) ?? new Cluster(name);
      folded.set(name, cluster);
      evolve(cluster, sealed);
    }
    offset = next;
  }
  return { offset, skip: 0 };
}

/** It goes by positions and hashes, not offsets, so the ledger may since have moved to Kafka or to more partitions. */
export async function resume(db: Database, ledger: LedgerReader): Promise<Start> {
  const { mark, heads, placed } = await db.transaction(readStored, ONE_MOMENT);
  if (!mark) throw new OtherLedger('the database does not say how far it has come');
  const stored = new Map(heads.map(({ cluster, position }) => [cluster, position]));
  const folded = new Map<string, Cluster>();
  const places = [];
  for (let partition = 0; partition < ledger.partitions; partition++) {
    places.push(await foldStored(ledger, partition, stored, folded));
  }
  const stray = heads.find(({ cluster, hash }) => folded.get(cluster)?.head.hash !== hash);
  if (stray) {
    const entry = `position ${stray.position} of cluster ${quote(stray.cluster)}`;
    throw new OtherLedger(`the database was made from another ledger: this one does not lead to its ${entry}`);
  }
  const recording = new Recording(folded.values());
  for (const row of placed) recording.recorders.get(row.cluster)?.backdate(row);
  return { mark, recording, places };
}
