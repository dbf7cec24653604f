import { existsSync } from 'node:fs';
import { PGlite } from '@electric-sql/pglite';
import { getTableName } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/pglite';
import { migrate } from 'drizzle-orm/pglite/migrator';
import { SCHEMA } from '../schema.ts';
import { ELEMENTS } from '../write/arrays.ts';
import { LIVE } from '../write/changes.ts';
import { clearUntrusted, distrust, filesIn, markInUse, markSynced } from './durability.ts';
import { migrateWith } from './migrations.ts';
import type { Store } from './store.ts';

const SETTINGS = ['shared_buffers=64MB', 'wal_level=minimal', 'max_wal_senders=0', 'max_wal_size=256MB'];
const VACUUM_EVERY_ENTRIES = 100_000;

/** Lets bytes through as a binary parameter, as the server's driver does. */
function acceptBinaryArrays({ serializers }: PGlite) {
  for (const { arrayOid } of ELEMENTS.values()) Object.assign(serializers, { [arrayOid]: (bytes: unknown) => bytes });
}

async function start(files: string): Promise<PGlite> {
  const startParams = [...PGlite.defaultStartParams, ...SETTINGS.flatMap((setting) => ['-c', setting])];
  // The instance that makes a database holds 500 MB more for as long as it lives.
  if (!existsSync(files)) await PGlite.create(files, { startParams }).then((first) => first.close());
  return PGlite.create(files, { startParams });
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
  let [vacuumedAt, analyzedAt] = [0, 0];

  async function maintain(entries: number) {
    if (entries >= vacuumedAt + VACUUM_EVERY_ENTRIES) {
      vacuumedAt = entries;
      const tables = Object.values(LIVE).map((table) => `${SCHEMA}.${getTableName(table)}`);
      await client.exec(`vacuum (index_cleanup auto) ${tables.join(', ')}`);
    }
    if (entries >= Math.max(10_000, analyzedAt * 4)) {
      analyzedAt = entries;
      await client.exec('set default_statistics_target = 10; analyze');
    }
  }

  return {
    migrate() {
      migrated ??= migrateWith(db, (config) => migrate(db, config));
      return migrated;
    },
    connected: (work) => work(db),
    embedded: { maintain },
    async close() {
      await client.close();
      await markSynced(directory);
    },
  };
}
