// A second set of tables, and the swap that points the views at it. Their grants, and views that users made on them, stay.
import { getTableName, sql } from 'drizzle-orm';
import { progress, SCHEMA } from '../schema.ts';
import { codeOf, type Database, rowsOf } from '../store/store.ts';
import { LIVE, PAST } from './changes.ts';

export const NEXT = 'allot_next';
const [CURRENT, OLD] = [SCHEMA, 'allot_old'];
const TABLES = [progress, ...Object.values(LIVE), ...Object.values(PAST)].map((table) => getTableName(table));
/** Readers queue behind a swap that waits for a lock, so it soon gives way and tries again. */
const LOCK_TIMEOUT = '200ms';
/** A lock timeout, or a deadlock. */
const GAVE_WAY = ['55P03', '40P01'];

const tablesIn = (schema: string) => TABLES.map((table) => `${schema}.${table}`).join(', ');

async function runAll(db: Database, statements: string[]) {
  for (const statement of statements) await db.execute(sql.raw(statement));
}

export const dropTables = (db: Database) => runAll(db, [`drop schema if exists ${NEXT} cascade`]);

/**
 * The catalog is the model, so the new tables are whatever the migrations made, under the same names. They have only
 * their keys until `finish` is called.
 */
export async function copyTables(db: Database) {
  await dropTables(db);
  await runAll(db, [`create schema ${NEXT}`]);
  const later: string[] = [];
  for (const table of TABLES) {
    const [from, to] = [`${CURRENT}.${table}`, `${NEXT}.${table}`];
    const parts = await rowsOf<{ early: boolean; statement: string }>(
      db,
      sql`select true as early, format('alter table %s add constraint %I %s', ${to}::text, conname,
            pg_get_constraintdef(oid)) as statement
          from pg_constraint where conrelid = ${from}::text::regclass and contype = 'p'
          union all select true, format('alter table %s owner to %s', ${to}::text, relowner::regrole)
          from pg_class where oid = ${from}::text::regclass
          union all select false, replace(pg_get_indexdef(indexrelid), ${` ON ${from} `}::text, ${` ON ${to} `}::text)
          from pg_index where indrelid = ${from}::text::regclass and not indisprimary`,
    );
    await runAll(db, [`create table ${to} (like ${from} including all excluding indexes)`]);
    for (const { early, statement } of parts) {
      if (early) await runAll(db, [statement]);
      else later.push(statement);
    }
    later.push(`analyze ${to}`);
  }
  await runAll(db, [`insert into ${NEXT}.progress default values`]);
  return { finish: () => runAll(db, later) };
}

const viewsOf = (db: Database) =>
  rowsOf<{ lock: string; define: string }>(
    db,
    // LOCK would take a view's tables with it. This changes nothing, and locks the view alone.
    sql`select format('alter view %s owner to %s', oid::regclass, relowner::regrole) as lock,
          format('create or replace view %s as %s', oid::regclass, pg_get_viewdef(oid)) as define
        from pg_class where relkind = 'v' and relnamespace = 'allot'::regnamespace order by oid desc`,
  );

/**
 * A reader that holds one view while it waits for another would thwart every try. So a lock that timed out is noted
 * in `contended`, and is taken first the next time.
 */
async function swap(db: Database, contended: string[]) {
  await runAll(db, [`set local lock_timeout = '${LOCK_TIMEOUT}'`, `set local search_path = pg_catalog`]);
  const views = await viewsOf(db);
  const locks = [...views.map(({ lock }) => lock), ...TABLES.map((table) => `lock table ${CURRENT}.${table}`)];
  for (const lock of new Set([...contended, ...locks])) {
    await runAll(db, [lock]).catch((error) => {
      contended.unshift(lock);
      throw error;
    });
  }
  await runAll(db, [
    // The projector that had the old tables may go on with the new ones at once.
    `update ${NEXT}.progress set writer = coalesce((select writer from ${CURRENT}.progress), ''),
       seen_at = (select seen_at from ${CURRENT}.progress)`,
    `create schema ${OLD}`,
    ...TABLES.map((table) => `alter table ${CURRENT}.${table} set schema ${OLD}`),
    ...TABLES.map((table) => `alter table ${NEXT}.${table} set schema ${CURRENT}`),
    ...views.map(({ define }) => define),
    `drop table ${tablesIn(OLD)}`,
    `drop schema ${OLD}, ${NEXT}`,
  ]);
}

/** Halts the old tables and passes them before the swap, so that no reader sees time run backwards. */
export function takeOver(
  db: Database,
  catchUp: (db: Database) => Promise<void>,
  contended: string[],
): Promise<boolean> {
  return db.transaction(async (outer) => {
    await runAll(outer, [
      // This blocks only autovacuum, which gives way after a longer wait than the swap allows.
      `lock table ${tablesIn(CURRENT)}, ${tablesIn(NEXT)} in share update exclusive mode`,
      `lock table ${CURRENT}.progress in exclusive mode`,
    ]);
    await catchUp(outer);
    return outer
      .transaction((inner) => swap(inner, contended))
      .then(
        () => true,
        (error) => (GAVE_WAY.includes(codeOf(error)) ? false : Promise.reject(error)),
      );
  });
}
