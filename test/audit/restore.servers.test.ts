import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { restoreLedger } from '../../src/audit/restore/restore.ts';
import { openKafka } from '../../src/kafka/kafka.ts';
import { everyLine } from '../../src/ledger/export.ts';
import { migrateDatabase } from '../../src/projector/migrate.ts';
import { openProjection } from '../../src/projector/open.ts';
import { joined, quiet, recordsIn, startWorker } from '../kafka/backend.ts';
import { freshTopics } from '../kafka/broker.ts';
import { brokers, freshDatabase, withKafka, withServers } from '../servers/servers.ts';
import { allot, scratchFile } from '../support/serve.ts';
import { linesOf, randomEntries, story, storyEntries, streamOf, textOf, verified } from './ledgers.ts';

const envOf = ({ prefix }) => ({ KAFKA_BROKERS: brokers, KAFKA_TOPIC_PREFIX: prefix });

async function restoreInto(settings, lines, options = {}) {
  const kafka = await openKafka(settings, quiet);
  return restoreLedger(kafka, { source: () => streamOf(lines), log: quiet, ...options }).finally(kafka.close);
}

async function exported(ledger) {
  const all = [];
  for await (const lines of everyLine(ledger)) all.push(...lines);
  return all;
}

async function publish(connection, events) {
  const producer = await connection.link().producer();
  const messages = events.map((event) => ({ value: JSON.stringify(event) }));
  await producer.send({ topic: connection.name('events'), messages });
}

const nodesIn = (lines) => lines.map((line) => JSON.parse(line).event?.data?.node).filter(Boolean);

withKafka('restore into Kafka', () => {
  test('spreads clusters over more partitions, and an export gives them back', async () => {
    const { settings, ledger } = await freshTopics(4);
    const entries = randomEntries(2, 40);
    const file = scratchFile('ledger.jsonl', textOf(entries));
    const { clusters } = JSON.parse((await allot(['restore', file, '--json'], { env: envOf(settings) })).stdout);
    expect(clusters.map(({ partition }) => partition)).toEqual(
      clusters.map(({ cluster }) => ledger.partitionOf(cluster)),
    );
    expect(new Set(clusters.map(({ partition }) => partition)).size).toBe(2);
    const lines = (await allot(['export'], { env: envOf(settings) })).stdout.trimEnd().split('\n');
    expect(lines.toSorted()).toEqual(linesOf(entries).sort());
    expect(verified(lines).sound).toBe(true);
    await expect(restoreInto(settings, linesOf(storyEntries()))).rejects.toThrow('already holds cluster');
    expect(await exported(ledger)).toEqual(lines);
  });

  test('sends only the open commands, even where a worker has run on the empty topics', async () => {
    const { settings, connection } = await freshTopics();
    await (await startWorker(settings)).stop();
    const author = story();
    author.send('deploy.requested', { workload: 'late', replicas: 2 });
    author.decide();
    await restoreInto(settings, linesOf(author.worker.drain()));
    await (await startWorker(settings)).stop();
    const sent = (await recordsIn(connection, 'commands')).map(({ value }) => JSON.parse(value).id);
    expect(sent).toHaveLength(2);
    expect(sent).toEqual([...author.cluster().commands.keys()]);
  });

  test('goes on after the input that the export took, and asks about input that it cannot place', async () => {
    const [old, same, other] = [await freshTopics(), await freshTopics(), await freshTopics()];
    const taken = [joined('n1'), { ...joined('bad'), type: 'nonsense' }, joined('n2')];
    await publish(old.connection, taken);
    await (await startWorker(old.settings)).stop();
    const lines = await exported(old.ledger);

    await publish(same.connection, [...taken, joined('n3')]);
    expect(await restoreInto(same.settings, lines)).toMatchObject({ waiting: 1 });
    await (await startWorker(same.settings)).stop();
    const added = (await exported(same.ledger)).slice(lines.length);
    expect([added.length, nodesIn(added)]).toEqual([1, ['n3']]);

    await publish(
      other.connection,
      ['n4', 'n5', 'n6'].map((node) => joined(node)),
    );
    await expect(restoreInto(other.settings, lines)).rejects.toThrow('--waiting read');
    expect(await restoreInto(other.settings, lines, { waiting: 'read' })).toMatchObject({ waiting: 3 });
  });

  test('keeps workers off when it is interrupted, and goes on with the same export only', async () => {
    const { settings, ledger } = await freshTopics();
    const lines = linesOf(storyEntries());
    async function* source(stage) {
      yield lines.slice(0, 10);
      if (stage === 'writing') throw new Error('interrupted');
      yield lines.slice(10);
    }
    await expect(restoreInto(settings, lines, { source })).rejects.toThrow('interrupted');
    const worker = await allot(['worker'], { env: envOf(settings) });
    expect(worker).toMatchObject({ status: 1, stderr: expect.stringContaining('did not finish') });
    await expect(restoreInto(settings, linesOf(randomEntries(1, 30)))).rejects.toThrow('another export');
    await restoreInto(settings, lines);
    expect(await exported(ledger)).toEqual(lines);
  });
});

withServers('verify against Kafka and Postgres', () => {
  test('finds a row that was changed behind the projector', async () => {
    const [{ settings, ledger }, database] = [await freshTopics(), await freshDatabase()];
    onTestFinished(database.drop);
    await restoreInto(settings, linesOf(storyEntries()));
    await migrateDatabase(database.url);
    const projection = await openProjection({ ledger, store: { url: database.url } });
    const following = projection.follow(() => {});
    await expect.poll(async () => (await projection.query('select 1')).behind, { timeout: 60_000 }).toBeUndefined();
    await projection.close();
    await following;

    const verify = () => allot(['verify'], { env: { ...envOf(settings), DATABASE_URL: database.url } });
    expect(await verify()).toMatchObject({ status: 0, stdout: expect.stringContaining('Postgres agrees') });
    const client = new pg.Client(database.url);
    await client.connect();
    await client
      .query(`update allot_store.entries set actor = 'mallory' where actor = 'alice'`)
      .finally(() => client.end());
    expect(await verify()).toMatchObject({ status: 1, stdout: expect.stringMatching(/projection: .*entries/) });
  });
});
