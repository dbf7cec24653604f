// The ledger on a Kafka topic. A record's value is an entry's line, or a piece of a very long one. The writer's own
// bookkeeping travels in headers, where needed on records with no value.
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs, { type Message, type Producer } from 'kafkajs';
import { LedgerError } from '../ledger/chain.ts';
import type { Batch, Commit, Ledger, Shelf, Span, Writer } from '../ledger/ledger.ts';
import type { Connection } from './connection.ts';
import { ANSWERS, CONTINUES, header, INPUT, PARTITIONS } from './headers.ts';
import { endOf, OutOfRange, read } from './reader.ts';
import { rethrow } from './refusals.ts';
import { pieces, Sender, sendAll } from './sender.ts';
import { kafkaShelf } from './shelf.ts';
import { checkTopics, repartitioned } from './topics.ts';

const ANSWERS_A_RECORD = 50;

const murmur2 = kafkajs.Partitioners.DefaultPartitioner();

function recordsOf({ entries, input, answers = [] }: Commit, partition: number): Message[] {
  const records: Message[] = [];
  for (const { entry, line } of entries) {
    const parts = [...pieces(Buffer.from(line))];
    for (const [i, value] of parts.entries()) {
      const headers = i < parts.length - 1 ? { [CONTINUES]: 'true' } : undefined;
      records.push({ partition, key: entry.cluster, value, headers });
    }
  }
  for (let i = 0; i < answers.length; i += ANSWERS_A_RECORD) {
    const text = JSON.stringify(answers.slice(i, i + ANSWERS_A_RECORD));
    records.push({ partition, value: null, headers: { [ANSWERS]: text } });
  }
  const last = records.pop() ?? { partition, value: null };
  records.push(input === undefined ? last : { ...last, headers: { ...last.headers, [INPUT]: String(input) } });
  return records;
}

export class KafkaLedger implements Ledger {
  readonly partitions: number;
  readonly #connection: Connection;
  readonly #topic: string;
  readonly #shelves: Shelf[];

  constructor(connection: Connection, partitions: number) {
    this.partitions = partitions;
    this.#connection = connection;
    this.#topic = connection.name('ledger');
    const sender = new Sender(connection);
    this.#shelves = Array.from({ length: partitions }, (_, partition) => kafkaShelf(connection, sender, partition));
  }

  /** Where Kafka's Java client sends the cluster's name as a key. */
  partitionOf(cluster: string): number {
    if (this.partitions === 1) return 0;
    const partitionMetadata = new Array(this.partitions);
    return murmur2({ topic: this.#topic, partitionMetadata, message: { key: cluster, value: null } });
  }

  end(partition: number): Promise<number> {
    return endOf(this.#connection, { topic: this.#topic, partition });
  }

  async *read(partition: number, from: number, follow?: AbortSignal): AsyncGenerator<Batch> {
    let start = from;
    let unfinished: { offset: number; parts: Buffer[] } | undefined;
    for await (const fetched of this.#records(partition, from, follow)) {
      const lines: string[] = [];
      let input: number | undefined;
      for (const record of fetched.records) {
        if (record.headers[INPUT]) input = Number(header(record, INPUT));
        if (!record.value) continue;
        if (record.headers[CONTINUES]) {
          unfinished ??= { offset: Number(record.offset), parts: [] };
          unfinished.parts.push(record.value);
        } else {
          lines.push((unfinished ? Buffer.concat([...unfinished.parts, record.value]) : record.value).toString());
          unfinished = undefined;
        }
      }
      const next = unfinished?.offset ?? fetched.next;
      yield { start, next, lines, input };
      start = next;
    }
  }

  async writer(partition: number): Promise<Writer> {
    await this.check();
    const link = this.#connection.link();
    const close = async () => this.#connection.discard(link);
    try {
      const producer = await link.producer(this.#connection.name(`writer-${partition}`));
      const marker = { partition, value: null, headers: { [PARTITIONS]: String(this.partitions) } };
      let last = await this.#transact(producer, [marker], 0);
      // Once the marker can be read, so can everything that the writers before this one committed.
      while ((await this.end(partition)) < last.next) await sleep(5);
      const append = async (commit: Commit) => {
        last = await this.#transact(producer, recordsOf(commit, partition), last.next).catch(rethrow);
        return last;
      };
      return { append, close };
    } catch (error) {
      await close();
      return rethrow(error);
    }
  }

  shelf(partition: number): Shelf {
    const shelf = this.#shelves[partition];
    if (!shelf) throw new RangeError(`the ledger has no partition ${partition}`);
    return shelf;
  }

  async close(): Promise<void> {
    this.#connection.close();
  }

  /** Refuses topics that are unsafe, or whose partitions are not those that the first writer saw. */
  async check(awaited = false): Promise<void> {
    await checkTopics(this.#connection, this.partitions, awaited);
    for await (const { records } of this.#records(0, 0)) {
      const first = records[0] && header(records[0], PARTITIONS);
      if (first && Number(first) !== this.partitions) throw repartitioned(this.#topic, this.partitions, Number(first));
      if (first) return;
    }
  }

  async #transact(producer: Producer, records: Message[], knownEnd: number): Promise<Span> {
    const transaction = await producer.transaction();
    const span = await sendAll(transaction, this.#topic, records);
    // A broker takes a producer's records into a new or shortened log without a word.
    if (span.start < knownEnd) throw new LedgerError(`${this.#topic} was made anew or cut short while in use`);
    await transaction.commit();
    return span;
  }

  async *#records(partition: number, from: number, follow?: AbortSignal) {
    try {
      yield* read(this.#connection, { topic: this.#topic, partition }, from, follow);
    } catch (error) {
      throw error instanceof OutOfRange ? new LedgerError(`part of the ledger is missing: ${error.message}`) : error;
    }
  }
}
