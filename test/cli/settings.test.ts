import { expect, test } from 'vitest';
import { readSettings } from '../../src/cli/settings.ts';

const KAFKA_BROKERS = 'one:9092, two:9092';
const SASL = { KAFKA_SASL_MECHANISM: 'SCRAM-SHA-512', KAFKA_SASL_USERNAME: 'allot', KAFKA_SASL_PASSWORD: 'hunter2' };

test('empty variables are unset, and nothing listens unasked', () => {
  expect(readSettings({ KAFKA_BROKERS: '', DATABASE_URL: '' })).toMatchObject({
    kafka: undefined,
    databaseUrl: undefined,
    health: { host: '127.0.0.1', port: undefined },
  });
});

test('a password travels without TLS only where that is asked for', () => {
  expect(readSettings({ KAFKA_BROKERS }).kafka).toMatchObject({ brokers: ['one:9092', 'two:9092'], tls: undefined });
  expect(readSettings({ KAFKA_BROKERS, ...SASL }).kafka.tls).toBeDefined();
  expect(readSettings({ KAFKA_BROKERS, ...SASL, KAFKA_TLS: 'false' }).kafka.tls).toBeUndefined();
});

test.each([
  [{ KAFKA_BROKERS: 'kafka://allot:hunter2@one' }, 'KAFKA_BROKERS must be host:port'],
  [{ DATABASE_URL: 'mysql://allot:hunter2@db' }, 'DATABASE_URL must look like'],
  [{ KAFKA_TLS_KEY_FILE: 'hunter2' }, 'KAFKA_TLS_KEY_FILE must be the path of a file'],
  [{ KAFKA_TLS: 'hunter2' }, 'KAFKA_TLS must be true or false'],
  [{ KAFKA_SASL_PASSWORD: 'hunter2' }, 'must be set together'],
  [{ ...SASL, KAFKA_SASL_MECHANISM: 'hunter2' }, 'KAFKA_SASL_MECHANISM must be one of plain'],
  [{ ALLOT_HEALTH_PORT: 'hunter2' }, 'ALLOT_HEALTH_PORT must be a whole number'],
  [{ ALLOT_ACTOR_KEY: 'hunter2' }, 'ALLOT_ACTOR_KEY must have at least 16'],
])('%j is refused by name, and not quoted', (variables, message) => {
  const read = () => readSettings({ KAFKA_BROKERS, ...variables });
  expect(read).toThrow(message);
  expect(read).not.toThrow('hunter2');
});
