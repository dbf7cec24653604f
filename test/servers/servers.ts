// What a *.servers.test.ts file uses. The servers are shared, so each test takes its own topics and database.
import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { describe, inject } from 'vitest';

export const brokers = inject('brokers');
const databaseUrl = inject('databaseUrl');

export const withKafka = describe.runIf(brokers);
export const withPostgres = describe.runIf(databaseUrl);
export const withServers = describe.runIf(brokers && databaseUrl);

export const freshPrefix = () => `test_${randomBytes(6).toString('hex')}`;

async function administer(statement) {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

export async function freshDatabase() {
  const name = freshPrefix();
  await administer(`create database ${name}`);
  const url = new URL(databaseUrl);
  url.pathname = name;
  return { url: url.href, drop: () => administer(`drop database ${name} with (force)`) };
}
