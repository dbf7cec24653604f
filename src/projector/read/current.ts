import { setTimeout as sleep } from 'node:timers/promises';
import type { LedgerReader } from '../../ledger/ledger.ts';
import { endsOf, reaches } from '../offsets.ts';
import { progress } from '../schema.ts';
import type { Database } from '../store/store.ts';

const CATCH_UP = { patienceMs: 5000, pollMs: 20 };

/** Waits a little for the tables to hold what the ledger holds now, so that a publisher reads its own events. */
export async function catchesUp(db: Database, ledger: LedgerReader, isChecked: () => boolean): Promise<boolean> {
  const deadline = Date.now() + CATCH_UP.patienceMs;
  const asked = endsOf(ledger).catch(() => undefined);
  const ends = await Promise.race([asked, sleep(CATCH_UP.patienceMs, undefined, { ref: false })]);
  if (!ends) return false;
  for (; ; await sleep(CATCH_UP.pollMs)) {
    const [stored] = await db.select({ offsets: progress.offsets }).from(progress);
    if (isChecked() && reaches(stored?.offsets ?? [], ends)) return true;
    if (Date.now() > deadline) return false;
  }
}
