// What the benchmarks on Kafka share: topics of their own, allot's processes, and a plain kafkajs publisher and reader.
// They use the servers in KAFKA_BROKERS and DATABASE_URL, which `npm run services` prints.
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import { freePorts } from '../../scripts/services/daemon.mjs';

const EVENTS_A_SEND = 2000;

export const quantile = (values, q) => values.toSorted((a, b) => a - b)[Math.ceil(q * values.length) - 1];

export async function until(condition) {
  while (!(await condition())) await sleep(5);
}

export async function openSite(environment = {}) {
  if (!process.env.KAFKA_BROKERS) throw new Error('Set KAFKA_BROKERS; `npm run services` starts a broker.');
  const prefix = `bench-${randomBytes(4).toString('hex')}`;
  const env = { ...process.env, DATABASE_URL: '', KAFKA_TOPIC_PREFIX: prefix, ...environment };
  execFileSync(process.execPath, ['dist/allot.js', 'migrate'], { env: { ...env, LOG_LEVEL: 'warn' } });
  const kafka = new kafkajs.Kafka({
    brokers: env.KAFKA_BROKERS.split(','),
    logLevel: kafkajs.logLevel.NOTHING,
    connectionTimeout: 10_000,
    socketFactory: ({ host, port, onConnect }) => connect({ host, port, noDelay: true }, onConnect),
  });
  const producer = kafka.producer();
  await producer.connect();
  const [clients, children] = [[producer], []];
  process.on('exit', () => children.map((child) => child.kill('SIGKILL')));
  let published = 0;

  return {
    kafka,
    prefix,
    published: () => published,

    /** Each event is `[type, data]`, with a cluster after them if it is not the default one. */
    async publish(events, topic = 'events') {
      for (let from = 0; from < events.length; from += EVENTS_A_SEND) {
        const messages = events.slice(from, from + EVENTS_A_SEND).map(([type, data, subject = 'default']) => ({
          key: subject,
          value: JSON.stringify({ specversion: '1.0', id: `e${published++}`, source: 'bench', subject, type, data }),
        }));
        await producer.send({ topic: `${prefix}.${topic}`, messages });
      }
    },

    async consume(topic, handle) {
      const consumer = kafka.consumer({ groupId: `${prefix}.bench.${topic}`, maxWaitTimeInMs: 500 });
      clients.push(consumer);
      await consumer.subscribe({ topic: `${prefix}.${topic}`, fromBeginning: true });
      const parsed = ({ messages }) => messages.map(({ value }) => JSON.parse(value));
      await consumer.run({ autoCommit: false, eachBatch: async ({ batch }) => handle(parsed(batch)) });
    },

    /** Resolves once it is ready. `loadMs` is how long a worker took from its assignment until it could decide. */
    async start(verb, nodeOptions = []) {
      const [port] = await freePorts(1);
      const options = { env: { ...env, ALLOT_HEALTH_PORT: port }, stdio: ['ignore', 'ignore', 'pipe'] };
      const child = spawn(process.execPath, [...nodeOptions, 'dist/allot.js', verb], options);
      children.push(child);
      const get = (path) => fetch(`http://127.0.0.1:${port}${path}`);
      const started = {
        metric: async (name) => Number((await (await get('/metrics')).text()).match(`\n${name} (.*)`)?.[1]),
        stop: () => child.kill() && once(child, 'exit'),
      };
      createInterface(child.stderr).on('line', (line) => {
        if (line.includes('"msg":"writing"')) started.loadMs = JSON.parse(line).tookMs;
        else if (!line.includes('"level":"info"')) console.error(line);
      });
      await until(async () => {
        if (child.exitCode !== null) throw new Error(`allot ${verb} exited`);
        await sleep(50);
        return (await get('/healthz').catch(() => undefined))?.ok;
      });
      return started;
    },

    async close() {
      for (const child of children) child.kill('SIGKILL');
      await Promise.all(clients.map((client) => client.disconnect()));
      const admin = kafka.admin();
      await admin.deleteTopics({ topics: (await admin.listTopics()).filter((topic) => topic.startsWith(prefix)) });
      await admin.disconnect();
    },
  };
}
