// A projection on a store that the test can also reach behind its back.
import { getTableName, sql } from 'drizzle-orm';
import { onTestFinished } from 'vitest';
import { projectionOn } from '../../src/projector/open.ts';
import { LIVE, PAST } from '../../src/projector/write/changes.ts';

export const TABLES = Object.values({ ...LIVE, ...PAST }).map((table) => `allot_store.${getTableName(table)}`);

export const objectsOf = ({ columns, rows }) =>
  rows.map((row) => Object.fromEntries(columns.map((name, i) => [name, row[i]])));

export const administer = (store, statement) =>
  store.connected(async (db) => (await db.execute(sql.raw(statement))).rows);

export async function empty(store) {
  await store.migrate();
  await administer(store, `truncate ${TABLES}, allot_store.progress`);
  await administer(store, 'insert into allot_store.progress default values');
}

/** Every stored row, as text. */
export async function dump(store) {
  const tables = {};
  for (const table of TABLES) {
    tables[table] = (await administer(store, `select t::text from ${table} t order by 1`)).map(({ t }) => t);
  }
  return tables;
}

/** Starts a projector. Closing it leaves the store open. */
export function project(store, ledger, options = {}) {
  const projection = projectionOn({ ...store, close: async () => {} }, { ledger, ...options });
  const reports = [];
  const following = projection.follow((report) => reports.push(report));
  following.catch(() => {});
  onTestFinished(projection.close);
  async function rows(query) {
    const answer = await projection.query(query);
    if (answer.behind) throw new Error(`the projector is stuck: ${JSON.stringify(reports.at(-1))}`);
    return objectsOf(answer);
  }
  return { ...projection, reports, following, rows, caughtUp: () => rows('select 1') };
}
