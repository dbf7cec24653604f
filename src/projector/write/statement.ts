// A batch is stored by one statement. That makes it atomic, costs one round trip, and leaves a projector that is
// paused no open transaction to block others with.
import { type SQL, sql } from 'drizzle-orm';
import type { PgTable } from 'drizzle-orm/pg-core';
import { progress } from '../schema.ts';
import { columnList, columnsOf, keyOf, list, type Rows, sameKey, tableIn } from './bulk.ts';
import type { Batch } from './recording.ts';

/** Who wrote last, and how many entries of all clusters are stored. */
export interface Mark {
  writer: string;
  entries: number;
}

export interface Step {
  from: Mark;
  to: Mark;
  offsets: number[];
  /** How long ago the ledger held nothing that this step leaves out, if that is known. */
  behindMs: number | undefined;
}

const CLAIMED = sql`exists (select from claim)`;

const insert = (schema: string, table: PgTable, rows: Rows) =>
  sql`insert into ${tableIn(schema, table)} (${columnList(columnsOf(table))}) ${rows.unnested()} where ${CLAIMED}`;

function upsert(schema: string, table: PgTable, rows: Rows): SQL {
  const key = keyOf(table);
  const others = columnsOf(table).filter(({ name }) => !key.some((column) => column.name === name));
  return sql`${insert(schema, table, rows)} on conflict (${columnList(key)})
    do update set (${columnList(others)}) = row(${columnList(others, 'excluded')})`;
}

/** Looks each key up by itself. Given a join, a planner with stale statistics would read the whole table. */
function remove(schema: string, table: PgTable, keys: Rows): SQL {
  const name = tableIn(schema, table);
  return sql`delete from ${name} where ${CLAIMED} and ctid = any (array(
    select (select ctid from ${name} stored where ${sameKey(table)}) from (${keys.unnested()}) given))`;
}

/** The statement gives one row if the mark was still `from`. Otherwise it gives none, and has changed nothing. */
export function storing(schema: string, { past, live }: Batch, { from, to, offsets, behindMs }: Step): SQL {
  const writes: SQL[] = [];
  for (const { table, rows } of past) if (rows.length > 0) writes.push(insert(schema, table, rows));
  for (const { table, add, put, drop } of live) {
    if (add.length > 0) writes.push(insert(schema, table, add));
    if (put.length > 0) writes.push(upsert(schema, table, put));
    if (drop.length > 0) writes.push(remove(schema, table, drop));
  }
  // It comes first, so that a statement which waits for a rebuild holds no lock on the other tables.
  const claim = sql`claim as (
    update ${tableIn(schema, progress)}
    set writer = ${to.writer}, entries = ${to.entries}, offsets = ${`{${offsets}}`}::text::bigint[], seen_at = now(),
      caught_up_at = coalesce(now() - ${behindMs ?? null}::float8 * interval '1 ms', caught_up_at)
    where writer = ${from.writer} and entries = ${from.entries}
    returning 1)`;
  const steps = writes.map((write, i) => sql`${sql.identifier(`write_${i}`)} as (${write})`);
  return sql`with ${list([claim, ...steps])} select 1 as claimed from claim`;
}
