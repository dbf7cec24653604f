import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { openPglite } from '../../src/projector/store/pglite.ts';
import type { Store } from '../../src/projector/store/store.ts';
import { loadedTests } from './loaded.ts';
import { projectingTests } from './projecting.ts';
import { queryingTests } from './querying.ts';
import { readingTests } from './reading.ts';

const directory = mkdtempSync(join(tmpdir(), 'allot-pglite-'));
let store: Store;

beforeAll(async () => {
  store = await openPglite(directory);
});

afterAll(async () => {
  await store.close();
  rmSync(directory, { recursive: true });
});

projectingTests(() => store);
loadedTests(() => store);
queryingTests(() => store);
readingTests(() => store);
