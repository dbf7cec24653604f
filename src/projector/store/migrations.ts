import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { sql } from 'drizzle-orm';
import { type MigrationConfig, readMigrationFiles } from 'drizzle-orm/migrator';
import { SetupError } from '../../ledger/ledger.ts';
import { SCHEMA } from '../schema.ts';
import { type Database, LOCKS, rowsOf } from './store.ts';

const CONFIG = {
  // The package's `imports` find the folder from the sources, from the bundle and from an installed copy alike.
  migrationsFolder: dirname(dirname(createRequire(import.meta.url).resolve('#migrations-journal'))),
  migrationsSchema: SCHEMA,
  migrationsTable: 'migrations',
};

async function lastApplied(db: Database): Promise<number> {
  const [found] = await rowsOf<{ encoding: string; known: boolean }>(
    db,
    sql`select current_setting('server_encoding') as encoding, to_regclass('allot_store.migrations') is not null as known`,
  );
  if (found?.encoding !== 'UTF8') {
    throw new SetupError(`the database's encoding is ${found?.encoding}; create it with ENCODING 'UTF8'`);
  }
  if (!found.known) return 0;
  const [last] = await rowsOf(db, sql`select max(created_at) as made from allot_store.migrations`);
  return Number(last?.made);
}

/** `apply` is the driver's migrator, on the same connection. Where there is nothing to do, it only reads. */
export async function migrateWith(db: Database, apply: (config: MigrationConfig) => Promise<void>) {
  const newest = Math.max(...readMigrationFiles(CONFIG).map(({ folderMillis }) => folderMillis));
  const applied = await lastApplied(db);
  if (applied > newest) throw new SetupError('a newer allot has migrated this database; upgrade this one');
  if (applied === newest) return;
  await db.execute(sql`select pg_advisory_lock(${LOCKS.migrate})`);
  await apply(CONFIG);
  await db.execute(sql`select pg_advisory_unlock(${LOCKS.migrate})`);
}
