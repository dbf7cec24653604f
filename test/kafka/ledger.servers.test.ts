import { execFileSync } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { KafkaLedger } from '../../src/kafka/ledger.ts';
import { kafkaOutbox } from '../../src/kafka/outbox.ts';
import { createTopics } from '../../src/kafka/topics.ts';
import { SetupError } from '../../src/ledger/ledger.ts';
import { linesIn, linesOf, notes } from '../ledger/entries.ts';
import { behavesAsALedger } from '../ledger/port.ts';
import { needs } from '../servers/own.ts';
import { withKafka } from '../servers/servers.ts';
import { recordsIn } from './backend.ts';
import { adminOf, configure, freshTopics, makeAnew } from './broker.ts';

withKafka('the ledger on Kafka', () => {
  behavesAsALedger(async () => (await freshTopics()).ledger);

  test('a writer paused inside a transaction can neither commit it nor go on', async () => {
    const { connection, ledger } = await freshTopics();
    await (await ledger.writer(0)).append({ entries: notes('a', 1, 1), input: 7 });
    const paused = await connection.link().producer(connection.name('writer-0'));
    const transaction = await paused.transaction();
    const messages = linesOf(notes('a', 2, 1, 'paused')).map((value) => ({ value }));
    await transaction.send({ topic: connection.name('ledger'), messages });

    const successor = await ledger.writer(0);
    await successor.append({ entries: notes('a', 2, 1, 'successor'), input: 8 });

    await expect(transaction.send({ topic: connection.name('ledger'), messages })).rejects.toThrow(/epoch|fenced/i);
    await expect(transaction.commit()).rejects.toThrow(/epoch|fenced/i);
    await expect.poll(() => linesIn(ledger)).toEqual(linesOf(notes('a', 1, 1), notes('a', 2, 1, 'successor')));
    const inputs = [];
    for await (const { input } of ledger.read(0, 0)) inputs.push(input);
    expect(inputs.findLast((input) => input !== undefined)).toBe(8);
  });

  test('aborted records stay hidden when transactions interleave', async () => {
    const { connection } = await freshTopics();
    const begin = async (id) => (await connection.link().producer(connection.name(id))).transaction();
    const [outer, inner, kept] = [await begin('outer'), await begin('inner'), await begin('kept')];
    const send = (transaction, value) => transaction.send({ topic: connection.name('events'), messages: [{ value }] });
    await send(outer, 'outer 1');
    await send(kept, 'kept 1');
    await send(inner, 'inner');
    await inner.abort();
    await send(outer, 'outer 2');
    await send(kept, 'kept 2');
    await outer.abort();
    await kept.commit();
    const values = async () => (await recordsIn(connection, 'events')).map(({ value }) => String(value));
    await expect.poll(values).toEqual(['kept 1', 'kept 2']);
  });

  test("clusters are on the partitions that librdkafka's Java-compatible partitioner picks", async (context) => {
    needs(context, 'kcat');
    const { settings, connection, ledger } = await freshTopics(5);
    const names = Array.from({ length: 200 }, (_, i) => `${'clüster'.slice(0, i % 8)}${i}`);
    const target = ['-b', settings.brokers.join(), '-t', connection.name('events')];
    execFileSync('kcat', ['-P', ...target, '-K:', '-X', 'partitioner=murmur2_random'], {
      input: names.map((name) => `${name}:x\n`).join(''),
    });
    for (let partition = 0; partition < 5; partition++) {
      const keys = (await recordsIn(connection, 'events', partition)).map(({ key }) => String(key));
      expect(keys).toEqual(names.filter((name) => ledger.partitionOf(name) === partition));
    }
  });

  test.each([
    ['retention.ms', '1000000', 'retention.ms=-1'],
    ['cleanup.policy', 'compact', 'cleanup.policy=delete'],
    ['unclean.leader.election.enable', 'true', 'unclean.leader.election.enable=false'],
  ])('a ledger with %s=%s is refused, with the mend', async (name, value, mend) => {
    const { connection, ledger } = await freshTopics();
    await configure(connection, 'ledger', name, value);
    await expect.poll(() => ledger.check().catch(String)).toContain(mend);
    await expect(ledger.writer(0)).rejects.toThrow(mend);
  });

  test('added partitions are refused, even when every topic got them', async () => {
    const { connection, ledger } = await freshTopics();
    await ledger.writer(0);
    await expect(createTopics(connection, { partitions: 2 })).rejects.toThrow(/has 1 partitions, not 2/);
    const admin = await adminOf(connection);
    const topics = (await admin.listTopics()).filter((topic) => topic.startsWith(connection.name('')));
    await admin.createPartitions({ topicPartitions: topics.map((topic) => ({ topic, count: 2 })) });
    await expect.poll(() => ledger.check().catch(String)).toMatch(/has 2 partitions, not 1/);
    await expect.poll(() => new KafkaLedger(connection, 2).check().catch(String)).toMatch(/has 2 partitions, not 1/);
  });

  test('a ledger whose start was deleted is refused', async () => {
    const { connection, ledger } = await freshTopics();
    await (await ledger.writer(0)).append({ entries: notes('a', 1, 5) });
    const partitions = [{ partition: 0, offset: '3' }];
    await (await adminOf(connection)).deleteTopicRecords({ topic: connection.name('ledger'), partitions });
    await expect(ledger.writer(0)).rejects.toThrow(/part of the ledger is missing/);
  });

  test('nothing is acknowledged into a topic that was made anew', async () => {
    const { connection, ledger } = await freshTopics();
    const writer = await ledger.writer(0);
    await writer.append({ entries: notes('a', 1, 5) });
    await makeAnew(connection, 'ledger');
    await adminOf(connection);
    await expect(writer.append({ entries: notes('a', 6, 1) })).rejects.toThrow(/made anew/);
    expect(await linesIn(ledger)).toEqual([]);
  });

  test('a topic that takes only small batches is named, with the mend', async () => {
    const { connection, ledger } = await freshTopics();
    await configure(connection, 'ledger', 'max.message.bytes', '10000');
    const append = async () => (await ledger.writer(0)).append({ entries: notes('a', 1, 20, 'x'.repeat(1000)) });
    const error = await vi.waitUntil(
      () =>
        append().then(
          () => undefined,
          (thrown) => thrown,
        ),
      30_000,
    );
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toContain('max.message.bytes');
  });

  test("the relay's place is kept in Kafka", async () => {
    const { connection } = await freshTopics();
    expect(await kafkaOutbox(connection, 0).place()).toBeUndefined();
    await kafkaOutbox(connection, 0).keep(12);
    expect(await kafkaOutbox(connection, 0).place()).toBe(12);
  });
});
