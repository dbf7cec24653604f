import { SetupError } from '../ledger/ledger.ts';
import { openPostgres } from './store/postgres.ts';
import { messageOf } from './store/store.ts';

/** Brings a Postgres database to this version's schema. Several processes may do so at once. */
export async function migrateDatabase(url: string): Promise<void> {
  const store = openPostgres(url);
  try {
    await store.migrate();
  } catch (error) {
    throw new SetupError(`cannot migrate the database at DATABASE_URL: ${messageOf(error)}`);
  } finally {
    await store.close();
  }
}
