import kafkajs from 'kafkajs';
import { onTestFinished, vi } from 'vitest';
import { Connection } from '../../src/kafka/connection.ts';
import { KafkaLedger } from '../../src/kafka/ledger.ts';
import { createTopics } from '../../src/kafka/topics.ts';
import { brokers, freshPrefix } from '../servers/servers.ts';
import { quiet } from './backend.ts';

/** Topics of this test's own, with a connection to them. */
export async function freshTopics(partitions = 1) {
  const settings = { brokers: brokers.split(','), prefix: freshPrefix(), sessionTimeoutMs: 2000 };
  const connection = new Connection(settings, quiet);
  onTestFinished(() => connection.close());
  await createTopics(connection, { partitions });
  const ledger = new KafkaLedger(connection, partitions);
  await ledger.check(true);
  return { settings, connection, ledger };
}

/** As an operator might, under running processes. */
export async function makeAnew(connection, suffix) {
  const admin = await adminOf(connection);
  const topic = connection.name(suffix);
  await admin.deleteTopics({ topics: [topic] });
  await vi.waitUntil(async () => (await createTopics(connection, {})).includes(topic), 30_000);
}

export async function configure(connection, suffix, name, value) {
  const resource = { type: kafkajs.ConfigResourceTypes.TOPIC, name: connection.name(suffix) };
  // The request replaces all of the topic's settings.
  const configEntries = Object.entries({ 'retention.ms': '-1', [name]: value }).map(([name, value]) => ({
    name,
    value,
  }));
  await (await adminOf(connection)).alterConfigs({ resources: [{ ...resource, configEntries }] });
}

export async function adminOf(connection) {
  const admin = connection.link().kafka.admin();
  await admin.connect();
  // kafkajs deletes records only from topics that it has looked up, and a new topic has no leader for a moment.
  for (const topic of ['events', 'ledger']) {
    await vi.waitFor(() => admin.fetchTopicOffsets(connection.name(topic)), { timeout: 30_000 });
  }
  return admin;
}
