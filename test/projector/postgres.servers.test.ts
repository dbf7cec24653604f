import { afterAll, beforeAll } from 'vitest';
import { openPostgres } from '../../src/projector/store/postgres.ts';
import type { Store } from '../../src/projector/store/store.ts';
import { freshDatabase, withPostgres } from '../servers/servers.ts';
import { loadedTests } from './loaded.ts';
import { projectingTests } from './projecting.ts';
import { queryingTests } from './querying.ts';
import { readingTests } from './reading.ts';

withPostgres('on Postgres', () => {
  let database: Awaited<ReturnType<typeof freshDatabase>>;
  let store: Store;

  beforeAll(async () => {
    database = await freshDatabase();
    store = openPostgres(database.url);
  });

  afterAll(async () => {
    await store.close();
    await database.drop();
  });

  projectingTests(() => store);
  loadedTests(() => store);
  queryingTests(() => store);
  readingTests(() => store);
});
