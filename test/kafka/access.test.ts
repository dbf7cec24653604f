// TLS, client certificates, SASL and the ACLs of docs/running.md, on a broker that demands them all.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { startKafka } from '../../scripts/services/kafka.mjs';
import { openBackend } from '../../src/cli/backend.ts';
import { readSettings } from '../../src/cli/settings.ts';
import { Connection } from '../../src/kafka/connection.ts';
import { SetupError } from '../../src/ledger/ledger.ts';
import { snapshotOf } from '../../src/ledger/seek.ts';
import { linesIn } from '../ledger/entries.ts';
import { certificates } from '../servers/certificates.ts';
import { needs, ownServer } from '../servers/own.ts';
import { event, joined, quiet, recordsIn, startWorker } from './backend.ts';

const PASSWORD = 'correct-horse';
const MECHANISMS = { migrate: 'plain', worker: 'scram-sha-512', api: 'scram-sha-256', reader: 'plain' };

function documentedAcls() {
  const { AclResourceTypes: resources, AclOperationTypes: operations, ResourcePatternTypes: patterns } = kafkajs;
  const constant = (words) => words.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toUpperCase();
  const rows = readFileSync('docs/running.md', 'utf8')
    .replace(/ +/g, ' ')
    .matchAll(/^\| (.+) \| (Topic|Group|TransactionalId) \| (.+) \| (.+) \|$/gm);
  return [...rows].flatMap(([, roles, type, names, allowed]) =>
    roles.split(', ').flatMap((role) =>
      [...names.matchAll(/`(.+?)(\*?)`/g)].flatMap(([, resourceName, star]) =>
        allowed.split(', ').map((operation) => ({
          principal: `User:${role}`,
          host: '*',
          resourceType: resources[constant(type)],
          resourceName,
          resourcePatternType: star ? patterns.PREFIXED : patterns.LITERAL,
          operation: operations[constant(operation)],
          permissionType: kafkajs.AclPermissionTypes.ALLOW,
        })),
      ),
    ),
  );
}

function guardedKafka(directory, pki) {
  writeFileSync(join(directory, 'keystore.pem'), pki.key + pki.cert);
  const secure = 'listener.name.secure';
  const modules = 'org.apache.kafka.common.security';
  const scram = `${modules}.scram.ScramLoginModule required;`;
  const users = `user_migrate="${PASSWORD}" user_reader="${PASSWORD}"`;
  return startKafka({
    protocol: 'SASL_SSL',
    formatArgs: ['worker', 'api'].flatMap((user) => [
      '--add-scram',
      `${MECHANISMS[user].toUpperCase()}=[name=${user},password=${PASSWORD}]`,
    ]),
    properties: {
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': join(directory, 'keystore.pem'),
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': pki.files.ca,
      [`${secure}.ssl.client.auth`]: 'required',
      'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
      [`${secure}.plain.sasl.jaas.config`]: `${modules}.plain.PlainLoginModule required ${users};`,
      [`${secure}.scram-sha-256.sasl.jaas.config`]: scram,
      [`${secure}.scram-sha-512.sasl.jaas.config`]: scram,
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS',
    },
  });
}

test('each role works with its documented ACLs, and wrong credentials are named but never shown', async (context) => {
  needs(context, 'openssl');
  const directory = mkdtempSync(join(tmpdir(), 'allot-test-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const pki = certificates(directory);
  const kafka = await ownServer(context, () => guardedKafka(directory, pki));
  const root = new Connection({ brokers: [kafka.brokers], prefix: 'allot' }, quiet);
  onTestFinished(() => root.close());
  const admin = root.link().kafka.admin();
  await admin.connect();
  await admin.createAcls({ acl: documentedAcls() });

  let logged = '';
  const log = pino({ level: 'trace' }, { write: (line) => (logged += line) });
  const settingsOf = (role, changes) =>
    readSettings({
      KAFKA_BROKERS: kafka.secureBrokers,
      KAFKA_TLS_CA_FILE: pki.files.ca,
      KAFKA_TLS_CERT_FILE: pki.files.cert,
      KAFKA_TLS_KEY_FILE: pki.files.key,
      KAFKA_SASL_MECHANISM: MECHANISMS[role],
      KAFKA_SASL_USERNAME: role,
      KAFKA_SASL_PASSWORD: PASSWORD,
      ...changes,
    });
  async function open(role, changes) {
    const backend = await openBackend(settingsOf(role, changes), '', log, { migrate: role === 'migrate' });
    onTestFinished(backend.close);
    return backend;
  }

  await open('migrate');
  await startWorker(settingsOf('worker').kafka);
  // Enough for a snapshot to be taken.
  const labels = Object.fromEntries(Array.from({ length: 50 }, (_, i) => [`l${i}`, 'x'.repeat(4000)]));
  const bulk = Array.from({ length: 25 }, () => event('node.joined', { node: 'n2', capacity: {}, labels }));
  const events = [joined('n1'), event('deploy.requested', { workload: 'web' }), event('node.failed', {}), ...bulk];
  await (await open('api')).submit(events.map((one) => ({ event: one })));
  const { ledger } = await open('reader');
  expect((await linesIn(ledger)).length).toBeGreaterThan(events.length);
  await expect.poll(() => snapshotOf(ledger, 'default')).toBeDefined();
  await expect.poll(() => recordsIn(root, 'notices')).not.toEqual([]);

  const refusals = [
    [() => ledger.writer(0), /ACLs/],
    [() => open('worker', { KAFKA_SASL_PASSWORD: `${PASSWORD}!` }), /KAFKA_SASL_PASSWORD/],
    [() => open('reader', { KAFKA_SASL_PASSWORD: `${PASSWORD}!` }), /KAFKA_SASL_PASSWORD/],
    [() => open('reader', { KAFKA_TLS_CA_FILE: certificates(directory).files.ca }), /KAFKA_TLS_CA_FILE/],
    [() => open('reader', { KAFKA_TLS_CA_FILE: '' }), /KAFKA_TLS_CA_FILE/],
    [() => open('reader', { KAFKA_TLS_CERT_FILE: '', KAFKA_TLS_KEY_FILE: '' }), /client certificate/],
    [() => open('reader', { KAFKA_BROKERS: kafka.secureBrokers.replace('127.0.0.1', 'localhost') }), /broker names/],
  ];
  const errors = await Promise.all(refusals.map(([attempt]) => attempt().catch((error) => error)));
  for (const [i, error] of errors.entries()) {
    expect(error.message).toMatch(refusals[i][1]);
    expect(error).toBeInstanceOf(SetupError);
    logged += error.stack;
  }
  await expect.poll(() => recordsIn(root, 'commands')).not.toEqual([]);
  expect(logged).toContain('kafkajs');
  expect(logged).not.toContain(PASSWORD);
});
