// Reads the committed records of one partition with plain fetches. Unlike a kafkajs consumer, this needs no group,
// knows exactly how far it has read, and never moves to another offset unasked.
import type { IHeaders } from 'kafkajs';
import type { Connection } from './connection.ts';
import type { Link } from './link.ts';

const READ_COMMITTED = 1;
const FETCH_BYTES = 1 << 20;
const LONG_POLL_MS = 2000;

export interface Place {
  topic: string;
  partition: number;
}

export interface KafkaRecord {
  offset: string;
  key: Buffer | null;
  value: Buffer | null;
  headers: IHeaders;
}

export interface RawRecord extends KafkaRecord {
  isControlRecord: boolean;
  batchContext: { producerId: string; inTransaction: boolean };
}

interface Fetched {
  lastStableOffset: string;
  abortedTransactions: { producerId: string; firstOffset: string }[];
  messages: RawRecord[];
}

interface Records {
  records: KafkaRecord[];
  /** Past the records, and past the control and aborted ones among them. */
  next: number;
  /** Where the committed part of the partition ended. */
  end: number;
}

export class OutOfRange extends Error {
  readonly earliest: number;

  constructor({ topic, partition }: Place, offset: number, earliest: number, end: number) {
    super(`partition ${partition} of ${topic} holds offsets ${earliest} to ${end}, and not ${offset}`);
    this.earliest = earliest;
  }
}

/** A control record's key is a version and a type, each of 16 bits; type 0 aborts. */
const isAbort = (record: RawRecord) => record.key?.readInt16BE(2) === 0;

/** The broker lists aborted transactions in the order of their ends, which kafkajs takes for that of their starts. */
function committed({ messages, abortedTransactions }: Omit<Fetched, 'lastStableOffset'>): KafkaRecord[] {
  const upcoming = abortedTransactions.toSorted((a, b) => Number(b.firstOffset) - Number(a.firstOffset));
  const aborting = new Set<string>();
  return messages.filter((record) => {
    for (
      let next = upcoming.at(-1);
      next && Number(next.firstOffset) <= Number(record.offset);
      next = upcoming.at(-1)
    ) {
      aborting.add(next.producerId);
      upcoming.pop();
    }
    const { producerId, inTransaction } = record.batchContext;
    if (!record.isControlRecord) return !(inTransaction && aborting.has(producerId));
    if (isAbort(record)) aborting.delete(producerId);
    return false;
  });
}

async function boundary(link: Link, { topic, partition }: Place, fromBeginning: boolean): Promise<number> {
  const cluster = await link.cluster(topic);
  const [found] = await cluster.fetchTopicsOffset([{ topic, partitions: [{ partition }], fromBeginning }]);
  const offset = Number(found?.partitions[0]?.offset);
  if (!(offset >= 0)) throw new Error(`partition ${partition} of ${topic} has no leader`);
  return offset;
}

/** The offset before which every transaction is decided. */
export const endOf = (connection: Connection, place: Place, signal?: AbortSignal) =>
  connection.request((link) => boundary(link, place, false), signal);

async function fetch(link: Link, place: Place, from: number, maxWaitTime: number): Promise<Records | OutOfRange> {
  const { topic, partition } = place;
  const cluster = await link.cluster(topic);
  const [nodeId] = Object.keys(cluster.findLeaderForPartitions(topic, [partition]));
  if (nodeId === undefined) throw new Error(`${topic} has no partition ${partition}`);
  const leader = await cluster.findBroker({ nodeId });
  const topics = [{ topic, partitions: [{ partition, fetchOffset: String(from), maxBytes: FETCH_BYTES }] }];
  try {
    const { responses } = await leader.fetch({ isolationLevel: READ_COMMITTED, maxWaitTime, topics });
    // A broker that throttles us answers with nothing.
    const fetched: Fetched | undefined = responses[0]?.partitions[0];
    if (!fetched) return { records: [], next: from, end: await boundary(link, place, false) };
    return {
      // A fetch starts at the beginning of the batch that holds `from`.
      records: committed(fetched).filter((record) => Number(record.offset) >= from),
      next: Math.max(from, Number(fetched.messages.at(-1)?.offset ?? -1) + 1),
      end: Number(fetched.lastStableOffset),
    };
  } catch (error) {
    if (!(error instanceof Error) || error.name !== 'KafkaJSOffsetOutOfRange') throw error;
    const [earliest, end] = [await boundary(link, place, true), await boundary(link, place, false)];
    if (from >= earliest && from <= end) throw error;
    return new OutOfRange(place, from, earliest, end);
  }
}

/** Ends at the partition's present end; with `follow`, when that signal aborts. */
export async function* read(
  connection: Connection,
  place: Place,
  from: number,
  follow?: AbortSignal,
): AsyncGenerator<Records> {
  // Asked for apart from the fetch, since a new leader's fetches may show an older end for a moment.
  const end = follow ? Number.POSITIVE_INFINITY : await endOf(connection, place);
  for (let next = from; next !== end && !follow?.aborted; ) {
    const waitMs = follow ? LONG_POLL_MS : 100;
    const fetched = await connection
      .request((link) => fetch(link, place, next, waitMs), follow)
      .catch((error) => {
        if (!follow?.aborted) throw error;
      });
    if (!fetched) return;
    if (fetched instanceof OutOfRange) throw fetched;
    if (fetched.next > next) yield fetched;
    next = Math.min(fetched.next, end);
  }
}
