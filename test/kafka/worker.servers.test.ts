import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openBackend } from '../../src/cli/backend.ts';
import { kafkaOutbox } from '../../src/kafka/outbox.ts';
import { KafkaRoster } from '../../src/kafka/roster.ts';
import { Sender } from '../../src/kafka/sender.ts';
import { SetupError } from '../../src/ledger/ledger.ts';
import { Worker } from '../../src/worker/worker.ts';
import { linesIn } from '../ledger/entries.ts';
import { needs } from '../servers/own.ts';
import { freshPrefix, withKafka } from '../servers/servers.ts';
import { event, joined, quiet, recordsIn, startWorker } from './backend.ts';
import { adminOf, configure, freshTopics, makeAnew } from './broker.ts';

const entriesIn = async (ledger, kind, partition = 0) =>
  (await linesIn(ledger, partition)).map((line) => JSON.parse(line)).filter((entry) => entry.kind === kind);
const idsIn = async (ledger) => (await entriesIn(ledger, 'event')).map((entry) => entry.event.id);
const messagesIn = async (connection, topic) =>
  (await recordsIn(connection, topic)).map(({ value }) => JSON.parse(value));
const send = (connection, records) => new Sender(connection).send(connection.name('events'), records);
const asRecord = (one) => ({ key: one.subject, value: JSON.stringify(one) });
const asInputs = (...events) => events.map((one) => ({ event: one }));
const progress = (connection) => ({ groupId: connection.name('workers'), topics: [connection.name('events')] });

/** The broker then compresses the events with the Java client's own code. */
const compressWith = (connection, codec) => configure(connection, 'events', 'compression.type', codec);

withKafka('a worker on Kafka', () => {
  test.for([
    ['gzip', 'GZIP'],
    ['snappy', 'Snappy'],
    ['lz4', 'LZ4'],
    ['zstd', 'ZSTD'],
  ])('reads %s, as librdkafka and as Java write it', async ([codec, type], context) => {
    needs(context, 'kcat');
    const { settings, connection, ledger } = await freshTopics();
    const used = vi.spyOn(kafkajs.CompressionCodecs, kafkajs.CompressionTypes[type]);
    const [first, second] = ['a', 'b'].map((name) => Array.from({ length: 600 }, (_, i) => joined(`${name}${i}`)));
    const topic = connection.name('events');
    await startWorker(settings);

    const input = first.map((one) => `${JSON.stringify(one)}\n`).join('');
    execFileSync('kcat', ['-P', '-b', settings.brokers.join(), '-t', topic, '-z', codec], { input });
    await expect.poll(() => idsIn(ledger)).toEqual(first.map(({ id }) => id));
    expect(used).toHaveBeenCalled();

    await compressWith(connection, codec);
    const admin = await adminOf(connection);
    await vi.waitUntil(async () => {
      used.mockClear();
      const { next } = await send(connection, second.map(asRecord));
      await expect
        .poll(async () => (await admin.fetchOffsets(progress(connection)))[0].partitions[0].offset)
        .toBe(`${next}`);
      return used.mock.calls.length > 0;
    }, 30_000);
    expect(await idsIn(ledger)).toEqual([...first, ...second].map(({ id }) => id));
  });

  test('takes binary and structured events, and records each bad record between them', async () => {
    const { settings, connection, ledger } = await freshTopics();
    const binary = { ce_specversion: '1.0', ce_source: 's', ce_subject: 'default', ce_type: 'node.joined' };
    const bad = [
      [{ value: null }, /empty/],
      [{ value: '{"specversion":' }, /not JSON/],
      [{ value: Buffer.of(0x22, 0xff, 0x22) }, /not UTF-8/],
      [{ value: 'null' }, /object/],
      [{ value: '['.repeat(100_000) + ']'.repeat(100_000) }, /nested/],
      [{ value: ' '.repeat(800_000) }, /800000 bytes, and the limit is/],
      [{ value: '[]', headers: { 'content-type': 'application/cloudevents-batch+json' } }, /no batch mode/],
      [{ key: '\0', value: JSON.stringify({ ...joined('x'), subject: undefined }) }, /subject/],
      [{ value: JSON.stringify(joined('x', '\ud800')) }, /surrogate/],
      [{ value: '{}', headers: { ...binary, ce_id: 'x', 'content-type': 'text/xml' } }, /must be JSON/],
      [{ value: '{}', headers: { ...binary, ce_id: Buffer.of(0xff) } }, /not UTF-8/],
    ];
    await send(connection, [
      { value: '{"node":"n1","capacity":{}}', headers: { ...binary, ce_id: 'binary', ce_traceparent: '00-ab' } },
      ...bad.map(([record]) => record),
      { value: `\ufeff${JSON.stringify({ ...joined('n2'), id: 'structured' })}\r\n` },
    ]);
    await startWorker(settings);
    await expect.poll(() => idsIn(ledger)).toEqual(['binary', 'structured']);
    expect((await entriesIn(ledger, 'event'))[0].event.extensions).toEqual({ traceparent: '00-ab' });
    const complaints = bad.map(([, message]) => expect.stringMatching(message));
    expect((await entriesIn(ledger, 'rejection')).map(({ message }) => message)).toEqual(complaints);
    await expect
      .poll(async () => (await messagesIn(connection, 'notices')).map(({ data }) => data.message))
      .toEqual(complaints);
  });

  test.for(['gzip', 'zstd'])('a %s batch that opens to a huge size is rejected whole', async (codec) => {
    const { settings, connection, ledger } = await freshTopics();
    await compressWith(connection, codec);
    const messages = [{ value: 'small' }, { value: Buffer.alloc(129 << 20) }];
    const producer = await connection.link().producer();
    await producer.send({ topic: connection.name('events'), compression: kafkajs.CompressionTypes.GZIP, messages });
    const { submit } = await startWorker(settings);
    expect(await submit(asInputs(joined('n1')))).toMatchObject([{ status: 'accepted' }]);
    expect(await entriesIn(ledger, 'rejection')).toMatchObject([
      { message: expect.stringContaining('offsets 0 to 1 holds more than') },
    ]);
  });

  test('a batch of more records than a call takes arguments is read', async (context) => {
    needs(context, 'kcat');
    const { settings, connection } = await freshTopics();
    const count = 150_000;
    const options = ['linger.ms=60000', `batch.num.messages=${count}`, `queue.buffering.max.messages=${count}`];
    const roomy = [...options, 'batch.size=9000000', 'message.max.bytes=9000000'].flatMap((one) => ['-X', one]);
    const target = ['-P', '-b', settings.brokers.join(), '-t', connection.name('events'), '-z', 'gzip'];
    execFileSync('kcat', [...target, ...roomy], { input: 'x\n'.repeat(count) });
    expect((await recordsIn(connection, 'events')).length).toBe(count);
  });

  test('an event on the wrong partition is rejected there, with the setting that mends it', async () => {
    const { settings, connection, ledger } = await freshTopics(2);
    const wrong = 1 - ledger.partitionOf('default');
    await send(connection, [{ ...asRecord(joined('n1')), partition: wrong }]);
    await startWorker(settings);
    await expect.poll(() => entriesIn(ledger, 'rejection', wrong)).toHaveLength(1);
    const [{ cluster, reason, message }] = await entriesIn(ledger, 'rejection', wrong);
    expect([ledger.partitionOf(cluster), reason]).toEqual([wrong, 'wrong-partition']);
    expect(message).toContain('partitioner=murmur2_random');
  });

  test('a process that is not the writer gets receipts, and only a signed actor is believed', async () => {
    const { settings, ledger } = await freshTopics(2);
    const api = async (actorKey) => {
      const backend = await openBackend({ kafka: { ...settings, actorKey } }, '', quiet);
      onTestFinished(backend.close);
      return backend;
    };
    await startWorker({ ...settings, actorKey: 'shared' });
    const first = joined('n1');
    const huge = event('node.failed', { node: 'x'.repeat(2_000_000) });
    const inputs = asInputs(first, first, event('node.failed', { node: 'n2' }), joined('n1', 'b'), huge);
    const receipts = await (await api('shared')).submit(inputs.map((input) => ({ ...input, actor: 'ops' })));
    expect(receipts.map(({ status }) => status)).toEqual(['accepted', 'repeated', 'rejected', 'accepted', 'rejected']);
    await (await api('another')).submit([{ event: joined('n3'), actor: 'ops' }]);
    const entries = await entriesIn(ledger, 'event', ledger.partitionOf('default'));
    const actors = entries.filter(({ cluster }) => cluster === 'default').map(({ actor }) => actor);
    expect(actors).toEqual(['ops', 'unverified:ops']);
  });

  test('input that expired unread is recorded as a gap, and what is left is taken', async () => {
    const { settings, connection, ledger } = await freshTopics();
    const events = ['n1', 'n2', 'n3', 'n4'].map((node) => joined(node));
    const worker = await startWorker(settings);
    await worker.submit(asInputs(events[0]));
    await worker.stop();
    await send(connection, events.slice(1).map(asRecord));
    const partitions = [{ partition: 0, offset: '3' }];
    await (await adminOf(connection)).deleteTopicRecords({ topic: connection.name('events'), partitions });
    await startWorker(settings);
    await expect.poll(() => idsIn(ledger)).toEqual([events[0].id, events[3].id]);
    expect(await entriesIn(ledger, 'gap')).toMatchObject([
      { message: expect.stringMatching(/expired.*3 to 4, and not 1/) },
    ]);
  });

  test('a worker goes on deciding when the events topic is made anew under it', async () => {
    const { settings, connection, ledger } = await freshTopics();
    await send(
      connection,
      ['n1', 'n2', 'n3', 'n4', 'n5'].map((node) => asRecord(joined(node))),
    );
    await startWorker(settings);
    await makeAnew(connection, 'events');
    await expect.poll(() => entriesIn(ledger, 'gap')).toMatchObject([{ message: expect.stringMatching(/made anew/) }]);
    await send(connection, [asRecord(event('deploy.requested', { workload: 'web' }))]);
    await expect.poll(() => messagesIn(connection, 'commands')).toMatchObject([{ type: 'start' }]);
  });

  test('a notice that is larger than a batch is sent', async () => {
    const { connection } = await freshTopics();
    const nodes = Array.from({ length: 40_000 }, (_, i) => `ip-10-0-${i}.eu-central-1.compute.internal`);
    const notices = [[], nodes, []].map((some) => ({
      type: 'workload.primaries',
      subject: 'a',
      data: { nodes: some },
    }));
    await kafkaOutbox(connection, 0).send(notices);
    expect(await messagesIn(connection, 'notices')).toEqual(notices);
  });

  test('a session timeout that the broker refuses is named, and not tried for ever', async () => {
    const { settings, connection } = await freshTopics();
    settings.sessionTimeoutMs = 500;
    const error = await new KafkaRoster(connection).attend(() => {}, AbortSignal.timeout(20_000)).catch((one) => one);
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toContain('KAFKA_SESSION_TIMEOUT_MS');
  });

  test('an event that makes the worker throw is rejected, and stops nothing', async () => {
    const { settings, connection, ledger } = await freshTopics();
    const [before, poison, after] = ['n1', 'n2', 'n3'].map((node) => joined(node));
    const { take } = Worker.prototype;
    const spy = vi.spyOn(Worker.prototype, 'take').mockImplementation(function (input, now) {
      const receipt = take.call(this, input, now);
      if (receipt.status === 'accepted' && receipt.id === poison.id) throw new Error('a bug');
      return receipt;
    });
    onTestFinished(() => spy.mockRestore());
    await send(connection, [before, poison, after].map(asRecord));
    await startWorker(settings);
    await expect.poll(() => idsIn(ledger)).toEqual([before.id, after.id]);
    expect(await entriesIn(ledger, 'rejection')).toMatchObject([{ event: { id: poison.id } }]);
  });

  test('after an outage, a recovery in the backlog is applied before the grace timer fires', async () => {
    const { settings, connection } = await freshTopics();
    const first = await startWorker(settings);
    await first.submit(
      asInputs(
        event('policy.changed', { statelessGrace: '3s' }),
        joined('n1'),
        joined('n2'),
        event('deploy.requested', { workload: 'web' }),
        event('replica.observed', { workload: 'web', node: 'n1' }),
        event('node.failed', { node: 'n1' }),
      ),
    );
    await first.stop();
    const padding = Array.from({ length: 20 }, () => ({ value: ' '.repeat(200_000) }));
    await send(connection, [...padding, asRecord(event('node.recovered', { node: 'n1' }))]);
    await sleep(3000);
    const second = await startWorker(settings);
    await second.submit(asInputs(event('deploy.requested', { workload: 'last' })));
    const commanded = async () => (await messagesIn(connection, 'commands')).map(({ data }) => data.workload);
    await expect.poll(commanded).toEqual(['last']);
  });

  test('the relay goes on from its place; with that lost, it sends only the open commands', async () => {
    const { settings, connection } = await freshTopics();
    const ids = async () => (await messagesIn(connection, 'commands')).map(({ id }) => id);
    const restart = async () => (await startWorker(settings)).stop();
    const worker = await startWorker(settings);
    await worker.submit(asInputs(joined('n1'), event('deploy.requested', { workload: 'web', replicas: 2 })));
    await expect.poll(ids).toHaveLength(2);
    const [closed, open] = await ids();
    await worker.submit(asInputs(event('command.succeeded', { command: closed })));
    await worker.stop();

    await restart();
    expect(await ids()).toEqual([closed, open]);
    await (await adminOf(connection)).deleteGroups([connection.name('relay')]);
    await restart();
    expect(await ids()).toEqual([closed, open, open]);
    await kafkaOutbox(connection, 0).keep(0);
    await restart();
    expect(await ids()).toEqual([closed, open, open, closed, open]);
    expect(new Set((await recordsIn(connection, 'commands')).map(({ value }) => String(value))).size).toBe(2);
  });

  test('missing topics are named with the mend, and are not created by accident', async () => {
    const { settings, connection } = await freshTopics();
    const prefix = freshPrefix();
    await expect(openBackend({ kafka: { ...settings, prefix } }, '', quiet)).rejects.toThrow(/run `allot migrate`/);
    expect(await (await adminOf(connection)).listTopics()).not.toContain(`${prefix}.ledger`);
  });

  test('an idle connection sets no timers of its own', async () => {
    await freshTopics();
    const timers = vi.spyOn(globalThis, 'setTimeout');
    await sleep(300);
    expect(timers.mock.calls.filter(([, delayMs]) => delayMs <= 0)).toEqual([]);
    timers.mockRestore();
  });
});
