// Compares the tables with the fold while the projector goes on writing. The live tables are noted at one moment;
// the past only grows, so it can be checked afterwards, a batch at a time.
import { count, getTableName, type SQL, sql } from 'drizzle-orm';
import type { PgTable } from 'drizzle-orm/pg-core';
import { unseal } from '../../ledger/chain.ts';
import type { LedgerReader } from '../../ledger/ledger.ts';
import type { Comparison } from '../projection.ts';
import { type Database, ONE_MOMENT, rowsOf } from '../store/store.ts';
import { columnList, columnsOf, keyOf, type Rows, sameKey } from '../write/bulk.ts';
import { LIVE, PAST } from '../write/changes.ts';
import { type Batch, Recording } from '../write/recording.ts';
import { storedHeads } from '../write/resume.ts';

const SHOWN = 20;

const spelledKey = (table: PgTable) =>
  sql.raw(`concat_ws(', ', ${keyOf(table).map(({ name }) => `'${name} ' || to_json(given."${name}")`)})`);
const spelledRow = (table: PgTable, alias: string) => sql`row(${columnList(columnsOf(table), alias)})::text`;

async function digests(db: Database, table: PgTable, rows: SQL): Promise<Map<string, string>> {
  const found = await rowsOf<{ key: string; digest: string }>(
    db,
    sql`select ${spelledKey(table)} as key,
          encode(sha256(convert_to(${spelledRow(table, 'given')}, 'UTF8')), 'base64') as digest from (${rows}) given`,
  );
  return new Map(found.map(({ key, digest }) => [key, digest]));
}

async function noteStored(db: Database) {
  const [live, past] = [new Map<PgTable, Map<string, string>>(), new Map<PgTable, number>()];
  for (const table of Object.values(LIVE)) live.set(table, await digests(db, table, sql`select * from ${table}`));
  for (const table of Object.values(PAST)) past.set(table, (await db.select({ n: count() }).from(table))[0]?.n ?? 0);
  return { heads: await storedHeads(db), live, past };
}

const unlikeStored = (db: Database, table: PgTable, rows: Rows) =>
  rowsOf<{ key: string; same: boolean | null }>(
    db,
    sql`select key, same from (
          select ${spelledKey(table)} as key, (select ${spelledRow(table, 'stored')} = ${spelledRow(table, 'given')}
            from ${table} stored where ${sameKey(table)}) as same
          from (${rows.unnested()}) given) checked
        where same is not true`,
  );

export async function compare(db: Database, ledger: LedgerReader, stop: AbortSignal): Promise<Comparison> {
  const { heads, live, past: unmatched } = await db.transaction(noteStored, ONE_MOMENT);
  const positions = new Map(heads.map(({ cluster, position }) => [cluster, position]));
  const result: Comparison = { heads, rows: 0, differences: [] };
  function note(table: PgTable, problem: string) {
    if (result.differences.length < SHOWN) result.differences.push(`${getTableName(table)}: ${problem}`);
  }
  const noteWrong = (table: PgTable, key: string, isThere: boolean) =>
    note(table, `the row of ${key} ${isThere ? 'differs from the ledger' : 'is missing'}`);

  async function checkPast({ past }: Batch) {
    for (const { table, rows } of past) {
      const unlike = rows.length > 0 ? await unlikeStored(db, table, rows) : [];
      for (const { key, same } of unlike) noteWrong(table, key, same !== null);
      const found = rows.length - unlike.filter(({ same }) => same === null).length;
      unmatched.set(table, (unmatched.get(table) ?? 0) - found);
      result.rows += rows.length;
    }
  }

  async function checkLive({ table, add, put }: Batch['live'][number]) {
    const stored = live.get(table) ?? new Map();
    for (const [key, digest] of await digests(db, table, sql`${add.unnested()} union all ${put.unnested()}`)) {
      if (stored.get(key) !== digest) noteWrong(table, key, stored.has(key));
      stored.delete(key);
    }
    for (const key of stored.keys()) note(table, `the row of ${key} is not in the ledger`);
    result.rows += add.length + put.length;
  }

  const recording = new Recording();
  for (let partition = 0; partition < ledger.partitions; partition++) {
    for await (const { lines } of ledger.read(partition, 0)) {
      stop.throwIfAborted();
      for (const sealed of lines.map(unseal)) {
        if (sealed.entry.position <= (positions.get(sealed.entry.cluster) ?? 0)) recording.record(sealed);
      }
      if (recording.isFull) await checkPast(recording.drain());
    }
  }
  recording.touchAll();
  const last = recording.drain();
  await checkPast(last);
  for (const edits of last.live) await checkLive(edits);
  for (const [table, extra] of unmatched) if (extra > 0) note(table, `holds rows that the ledger does not: ${extra}`);
  return result;
}
