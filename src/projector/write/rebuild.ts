// Fills a second set of tables from the whole ledger, and lets it take over once it has caught up.
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'drizzle-orm';
import type { LedgerReader } from '../../ledger/ledger.ts';
import { endsOf } from '../offsets.ts';
import { QueryError, type RebuildProgress } from '../projection.ts';
import { type Database, LOCKS, rowsOf, type Store } from '../store/store.ts';
import { copyTables, dropTables, NEXT, takeOver } from './next-tables.ts';
import { Projector } from './projector.ts';
import { beginning } from './resume.ts';

export const UNDER_WAY = 'another rebuild is under way';

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

interface Rebuilding {
  store: Store;
  ledger: LedgerReader;
  stop: AbortSignal;
  onProgress(progress: RebuildProgress): void;
}

export async function rebuild(db: Database, { store, ledger, stop, onProgress }: Rebuilding) {
  const [lock] = await rowsOf<{ held: boolean }>(db, sql`select pg_try_advisory_lock(${LOCKS.rebuild}) as held`);
  if (!lock?.held) throw new QueryError(UNDER_WAY);
  const total = sum(await endsOf(ledger));
  const projector = new Projector(beginning(ledger), {
    ledger,
    schema: NEXT,
    writer: 'rebuild',
    onStored: ({ offsets, entries }) => onProgress({ done: Math.min(sum(offsets), total), total, entries }),
  });
  async function catchUp(on: Database) {
    await projector.run(on, stop, { follow: false });
    stop.throwIfAborted();
  }
  // A function that waits for the swap reads as of its own start, so the last rows must be committed before the swap
  // begins. An embedded database has no second connection to do that on, and no such reader.
  const pass = (halting: Database) => (store.embedded ? catchUp(halting) : store.connected(catchUp));
  try {
    const tables = await copyTables(db);
    await catchUp(db);
    await tables.finish();
    await catchUp(db);
    const contended: string[] = [];
    while (!(await takeOver(db, pass, contended))) await sleep(1000, undefined, { signal: stop });
  } finally {
    // If the connection is gone, so is the lock, and the next rebuild drops the tables.
    await dropTables(db).catch(() => {});
    await db.execute(sql`select pg_advisory_unlock(${LOCKS.rebuild})`).catch(() => {});
  }
}
