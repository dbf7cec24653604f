// A whole installation under load: Kafka, PostgreSQL, two workers, two projectors, the API, a publisher and an executor.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import pg from 'pg';
import { expect } from 'vitest';
import { startKafka } from '../../scripts/services/kafka.mjs';
import { startPostgres } from '../../scripts/services/postgres.mjs';
import { Connection } from '../../src/kafka/connection.ts';
import { read } from '../../src/kafka/reader.ts';
import { Sender } from '../../src/kafka/sender.ts';
import { quiet } from '../kafka/backend.ts';
import { needs, ownServer } from '../servers/own.ts';
import { Load } from './load.ts';
import { post, role, until } from './processes.ts';

export const SESSION_MS = 2000;
export const PARTITIONS = [0, 1, 2];
/** One on each partition. */
const CLUSTERS = ['a', 'b', 'f'];

export const run = (program, args, env) =>
  promisify(execFile)(program, args, { env: { ...process.env, ...env }, maxBuffer: 1 << 30 });

export class Site {
  receipts = [];
  #answered = new Set();
  #stopped = new AbortController();
  #isCalm = false;
  #publishing;

  async start(context, random, brokers) {
    needs(context, 'kcat');
    const properties = { 'broker.session.timeout.ms': 4000, 'broker.heartbeat.interval.ms': 500 };
    this.postgres = await ownServer(context, startPostgres);
    this.kafka = await ownServer(context, () => startKafka({ count: brokers, properties }));
    this.random = random;
    this.load = new Load(random, CLUSTERS);
    await this.sql('create database allot', 'postgres');
    this.environment = {
      KAFKA_BROKERS: this.kafka.brokers,
      KAFKA_SESSION_TIMEOUT_MS: String(SESSION_MS),
      DATABASE_URL: this.databaseUrl('allot'),
    };
    await this.allot('migrate', '--partitions', String(PARTITIONS.length));
    const verbs = ['serve', 'worker', 'worker', 'projector', 'projector'];
    this.processes = await Promise.all(verbs.map((verb) => role(verb, this.environment)));
    [this.api, this.workers, this.projectors] = [
      this.processes[0],
      this.processes.slice(0, 3),
      this.processes.slice(3),
    ];

    this.connection = new Connection({ brokers: this.kafka.brokers.split(','), prefix: 'allot' }, quiet);
    this.sender = new Sender(this.connection);
    context.onTestFinished(() => {
      this.#stopped.abort();
      this.connection.close();
    });
    await this.submit(this.load.opening());
    for (const partition of PARTITIONS) this.#execute(partition);
    this.#publishing = Promise.all([
      this.#flow((events) => this.submit(events)),
      this.#flow((events) => this.send(events)),
    ]);
    return this;
  }

  allot(...args) {
    return run(process.execPath, ['dist/allot.js', ...args], { ...this.environment, ALLOT_URL: this.api?.url });
  }

  databaseUrl(name) {
    return this.postgres.url.replace(/postgres$/, name);
  }

  async sql(text, database = 'allot') {
    const client = new pg.Client(this.databaseUrl(database));
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }

  async #persist(attempt) {
    while (!this.#stopped.signal.aborted && !(await attempt().catch(() => false))) await sleep(200);
  }

  /** Through the API, until it answers. */
  submit(events) {
    return this.#persist(async () => {
      const receipts = await post(this.api.url, events);
      this.receipts.push(...(receipts ?? []));
      return receipts;
    });
  }

  /** Straight to Kafka. */
  send(events) {
    const records = events.map((event) => ({ key: event.subject, value: JSON.stringify(event) }));
    return this.#persist(() => this.sender.send('allot.events', records));
  }

  async #flow(publish) {
    for (; !this.#isCalm && !this.#stopped.signal.aborted; await sleep(50)) {
      await publish([this.load.next(), this.load.next(), this.load.next()]);
    }
  }

  #execute(partition) {
    const place = { topic: 'allot.commands', partition };
    let from = 0;
    return this.#persist(async () => {
      for await (const { records, next } of read(this.connection, place, from, this.#stopped.signal)) {
        const commands = records.map(({ value }) => JSON.parse(value));
        const outcome = () => (!this.#isCalm && this.random.chance(0.03) ? 'failed' : 'succeeded');
        if (commands.length > 0) await this.send(commands.map((command) => this.load.answer(command, outcome())));
        for (const { data } of commands) this.#answered.add(data.revision);
        from = next;
      }
    });
  }

  /** Waits until each cluster has turned a new deploy into a command that the executor has seen. */
  async placesReplicas(awake = this.processes) {
    const probes = CLUSTERS.map((cluster) => {
      const revision = `probe${this.load.count}`;
      const join = this.load.event(cluster, 'node.joined', { node: 'probe', capacity: { probes: 1000 } });
      const data = { workload: revision, revision, resources: { probes: 1 } };
      const [deploy, undeploy] = [
        ['deploy.requested', data],
        ['undeploy.requested', { workload: revision }],
      ].map((event) => this.load.event(cluster, ...event));
      return { revision, join, deploy, undeploy };
    });
    await this.send(probes.flatMap(({ join, deploy }) => [join, deploy]));
    await until(async () => {
      await Promise.all(awake.map((one) => one.isReady()));
      return probes.every(({ revision }) => this.#answered.has(revision));
    });
    await this.send(probes.map(({ undeploy }) => undeploy));
  }

  async calm() {
    this.#isCalm = true;
    await this.#publishing;
  }

  /** Read by librdkafka, so that the check does not rest on allot's own reader. */
  async topic(name, isolation = 'read_committed') {
    const source = ['-C', '-e', '-q', '-b', this.kafka.brokers, '-t', name, '-X', `isolation.level=${isolation}`];
    const { stdout } = await run('kcat', [...source, '-f', '%p\t%o\t%s\n']);
    const records = stdout.split('\n').map((line) => line.split('\t'));
    const found = PARTITIONS.map((partition) =>
      records
        .filter(([at, , value]) => value && Number(at) === partition)
        .map(([, offset, value]) => ({ offset: Number(offset), value })),
    );
    expect(found.map((some) => some.length > 0)).not.toContain(false);
    return found;
  }
}
