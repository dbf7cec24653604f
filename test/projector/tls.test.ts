import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startPostgres } from '../../scripts/services/postgres.mjs';
import { migrateDatabase } from '../../src/projector/migrate.ts';
import { openPostgres } from '../../src/projector/store/postgres.ts';
import { certificates } from '../servers/certificates.ts';
import { needs, ownServer } from '../servers/own.ts';
import { administer } from './rig.ts';

test("Postgres's certificate is checked, and no refusal shows the password", async (context) => {
  needs(context, 'openssl');
  const directory = mkdtempSync(join(tmpdir(), 'allot-test-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const pki = certificates(directory);
  const { url } = await ownServer(context, () => startPostgres({ tls: pki }));
  const trusting = (ca) => `${url}?sslmode=verify-full&sslrootcert=${ca}`;
  const trusted = trusting(pki.files.ca);

  await migrateDatabase(trusted);
  const store = openPostgres(trusted);
  onTestFinished(store.close);
  expect(await administer(store, 'select ssl from pg_stat_ssl where pid = pg_backend_pid()')).toEqual([{ ssl: true }]);

  const { password } = new URL(url);
  const refused = [
    [trusting(certificates(directory).files.ca), /certificate/],
    [`${url}?sslmode=verify-full`, /certificate/],
    [trusted.replace('127.0.0.1', 'localhost'), /does not match certificate/],
    [trusted.replace(password, `${password}x`), /password authentication failed/],
    [trusted.replace('127.0.0.1:', '127.0.0.1:x'), /DATABASE_URL/],
  ];
  for (const [given, complaint] of refused) {
    const error = await migrateDatabase(given).catch((thrown) => thrown);
    expect(error.message).toMatch(complaint);
    expect(error.stack).not.toContain(password);
  }
});
