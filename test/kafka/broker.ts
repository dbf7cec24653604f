import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { Connection } from '../../src/kafka/connection.ts';
import { KafkaLedger } from '../../src/kafka/ledger.ts';
import { read } from '../../src/kafka/reader.ts';
import { createTopics } from '../../src/kafka/topics.ts';
import { brokers, freshPrefix } from '../servers/servers.ts';

export const quiet = pino({ level: 'silent' });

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

export async function recordsIn(connection, suffix, partition = 0) {
  const all = [];
  for await (const { records } of read(connection, { topic: connection.name(suffix), partition }, 0)) {
    all.push(...records);
  }
  return all;
}

export async function adminOf(connection) {
  const admin = connection.link().kafka.admin();
  await admin.connect();
  await admin.fetchTopicOffsets(connection.name('ledger'));
  return admin;
}
