import { sql } from 'drizzle-orm';
import { expect, onTestFinished, test } from 'vitest';
import { FileLedger } from '../../src/ledger/file.ts';
import { openPostgres } from '../../src/projector/store/postgres.ts';
import { project } from '../projector/rig.ts';
import { freshDatabase, withPostgres } from '../servers/servers.ts';
import { FORMATS, fixture } from './fixture.ts';

withPostgres('an old database', () => {
  test.each(FORMATS)("of %s is migrated, and its rows are those of today's fold", async (format) => {
    const { data, lines, dump } = fixture(format);
    const [{ url, drop }, ledger] = [await freshDatabase(), await FileLedger.open(data)];
    const store = openPostgres(url);
    onTestFinished(() => Promise.all([ledger.close(), store.close().then(drop)]));
    await store.connected((db) => db.execute(sql.raw(dump)), { once: true });

    const projection = project(store, ledger);
    await expect.poll(() => projection.reports.at(-1)).toMatchObject({ state: 'projecting', entries: lines.length });
    const { rows, differences } = await projection.compare();
    expect(differences).toEqual([]);
    expect(rows).toBeGreaterThan(lines.length);
    expect(await projection.rows('select workload from waiting')).toEqual([{ workload: 'huge' }]);
  });
});
