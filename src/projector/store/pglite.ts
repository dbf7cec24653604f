import { existsSync } from 'node:fs';
import { PGlite } from '@electric-sql/pglite';
import { drizzle } from 'drizzle-orm/pglite';
import { migrate } from 'drizzle-orm/pglite/migrator';
import { ELEMENTS } from '../write/arrays.ts';
import { clearUntrusted, distrust, filesIn, markInUse, markSynced } from './durability.ts';
import { migrateWith } from './migrations.ts';
import type { Store } from './store.ts';

const SETTINGS = [
  'shared_buffers=64MB',
  'wal_level=minimal',
  'max_wal_senders=0',
  'max_wal_size=256MB',
  'default_statistics_target=10',
];
const UPKEEP = { everyMs: 5000, walBytes: 128 * 2 ** 20, firstAnalysisEntries: 10_000 };

/** Lets bytes through as a binary parameter, as the server's driver does. */
function acceptBinaryArrays({ serializers }: PGlite) {
  for (const { arrayOid } of ELEMENTS.values()) {
    const spell = serializers[arrayOid];
    Object.assign(serializers, {
      [arrayOid]: (value: unknown) => (value instanceof Uint8Array ? value : spell?.(value)),
    });
  }
}

async function start(files: string): Promise<PGlite> {
  const startParams = [...PGlite.defaultStartParams, ...SETTINGS.flatMap((setting) => ['-c', setting])];
  // The instance that makes a database holds 500 MB more for as long as it lives.
  if (!existsSync(files)) await PGlite.create(files, { startParams }).then((first) => first.close());
  return PGlite.create(files, { startParams });
}

/** PGlite has no background processes. Left alone, its log and its dead rows would grow for ever. */
function maintainer(client: PGlite) {
  let [checkedAt, analyzedEntries] = [Date.now(), UPKEEP.firstAnalysisEntries / 4];
  return async (entries: number) => {
    if (Date.now() - checkedAt < UPKEEP.everyMs) return;
    checkedAt = Date.now();
    const { rows } = await client.query(
      `select from pg_control_checkpoint() where pg_current_wal_insert_lsn() - redo_lsn > ${UPKEEP.walBytes}`,
    );
    if (rows.length > 0) for (const chore of ['vacuum', 'checkpoint']) await client.exec(chore);
    if (entries < analyzedEntries * 4) return;
    analyzedEntries = entries;
    await client.exec('analyze');
  };
}

/** Only whoever holds the data directory's lock may call this: PGlite has none of its own. */
export async function openPglite(directory: string): Promise<Store> {
  await clearUntrusted(directory);
  const client = await start(filesIn(directory)).catch(async (error) => {
    await distrust(directory);
    throw error;
  });
  await markInUse(directory);
  acceptBinaryArrays(client);
  const db = drizzle(client);
  let migrated: Promise<void> | undefined;

  return {
    migrate() {
      migrated ??= migrateWith(db, (config) => migrate(db, config));
      return migrated;
    },
    connected: (work) => work(db),
    embedded: { maintain: maintainer(client) },
    async close() {
      await client.close();
      await markSynced(directory);
    },
  };
}
