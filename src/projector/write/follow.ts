// Keeps the tables up to date for as long as the process runs, whatever happens to the database.
import { randomUUID } from 'node:crypto';
import { sql } from 'drizzle-orm';
import { pause } from '../../ledger/bell.ts';
import type { LedgerReader } from '../../ledger/ledger.ts';
import { Backoff } from '../backoff.ts';
import { progress, SCHEMA } from '../schema.ts';
import { type Database, isDamage, messageOf, type Store } from '../store/store.ts';
import { Overtaken, Projector, type Status } from './projector.ts';
import { OtherLedger, resume } from './resume.ts';

const RETRY_MS = { first: 100, longest: 5000 };
const STANDBY_POLL_MS = 500;

export type Report =
  ({ state: 'projecting' } & Status) | { state: 'standing-by' } | { state: 'failing'; problem: string };

interface Following {
  store: Store;
  ledger: LedgerReader;
  stop: AbortSignal;
  report(report: Report): void;
}

/** This only saves work. What makes two projectors safe is that each write compares the mark. */
async function isTaken(db: Database, writer: string): Promise<boolean> {
  const isAlive = sql`${progress.writer} not in ('', ${writer}) and ${progress.seenAt} > now() - interval '5 s'`;
  return (await db.$count(progress, isAlive)) > 0;
}

async function project(db: Database, writer: string, { store, ledger, stop, report }: Following) {
  while (!stop.aborted && (await isTaken(db, writer))) {
    report({ state: 'standing-by' });
    await pause(stop, STANDBY_POLL_MS);
  }
  if (stop.aborted) return;
  const projector = new Projector(await resume(db, ledger), {
    ledger,
    schema: SCHEMA,
    writer,
    async onStored(status) {
      report({ state: 'projecting', ...status });
      await store.embedded?.maintain(status.entries);
    },
  });
  await projector.run(db, stop, { follow: true });
  await db.update(progress).set({ writer: '' }).where(sql`${progress.writer} = ${writer}`);
}

/** It ends at `stop`, and fails only if an embedded database has to be thrown away. */
export async function follow(following: Following) {
  const { store, stop, report } = following;
  // The data directory's lock admits one process, which need not wait for its predecessor to time out.
  const writer = store.embedded ? 'embedded' : randomUUID();
  const backoff = new Backoff(RETRY_MS);
  while (!stop.aborted) {
    try {
      await store.migrate();
      await store.connected((db) => project(db, writer, following));
    } catch (error) {
      const isForeign = error instanceof OtherLedger;
      if (store.embedded && (isForeign || isDamage(error))) throw error;
      const mend = isForeign ? '; check DATABASE_URL, or replace its rows with `allot rebuild`' : '';
      if (error instanceof Overtaken) backoff.reset();
      else report({ state: 'failing', problem: messageOf(error) + mend });
      await backoff.wait(stop);
    }
  }
}
