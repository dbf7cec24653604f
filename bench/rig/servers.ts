// A database and topics of the benchmark's own, on the servers in DATABASE_URL and KAFKA_BROKERS.
import { randomBytes } from 'node:crypto';
import { connect } from 'node:net';
import kafkajs from 'kafkajs';
import pg from 'pg';
import { ALLOT, runNode } from './processes.ts';

const freshName = () => `allot_bench_${randomBytes(4).toString('hex')}`;

export const kafka = new kafkajs.Kafka({
  brokers: process.env.KAFKA_BROKERS.split(','),
  logLevel: kafkajs.logLevel.NOTHING,
  connectionTimeout: 10_000,
  socketFactory: ({ host, port, onConnect }) => connect({ host, port, noDelay: true }, onConnect),
});

export async function withClient(url, work) {
  const client = new pg.Client(url);
  await client.connect();
  return work(client).finally(() => client.end());
}

export async function withDatabase(work) {
  const name = freshName();
  const administer = (statement) => withClient(process.env.DATABASE_URL, (client) => client.query(statement));
  await administer(`create database ${name}`);
  const url = Object.assign(new URL(process.env.DATABASE_URL), { pathname: name }).href;
  return work(url).finally(() => administer(`drop database ${name} with (force)`));
}

/** `work` gets the environment for allot's processes, after `allot migrate`. */
export function withServers(work) {
  return withDatabase(async (url) => {
    const prefix = freshName();
    const environment = { DATABASE_URL: url, KAFKA_TOPIC_PREFIX: prefix };
    runNode([ALLOT, 'migrate'], environment);
    try {
      return await work(environment);
    } finally {
      const admin = kafka.admin();
      await admin.deleteTopics({ topics: (await admin.listTopics()).filter((topic) => topic.startsWith(prefix)) });
      await admin.disconnect();
    }
  });
}
