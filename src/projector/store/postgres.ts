import { drizzle, type NodePgDatabase } from 'drizzle-orm/node-postgres';
import { migrate } from 'drizzle-orm/node-postgres/migrator';
import pg from 'pg';
import { migrateWith } from './migrations.ts';
import type { Store } from './store.ts';

const ignore = () => {};

export function openPostgres(url: string): Store {
  const pool = new pg.Pool({
    connectionString: url,
    fallback_application_name: 'allot',
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  });
  // A connection that breaks between statements fails the next one, which is where it is handled.
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));

  async function connected<T>(work: (db: NodePgDatabase) => Promise<T>, options?: { once: boolean }): Promise<T> {
    const client = await pool.connect();
    let isSound = false;
    try {
      const result = await work(drizzle(client));
      isSound = !options?.once;
      return result;
    } finally {
      client.release(!isSound);
    }
  }

  return {
    connected,
    migrate: () => connected((db) => migrateWith(db, (config) => migrate(db, config))),
    close: () => pool.end(),
  };
}
