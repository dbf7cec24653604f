import kafkajs, { type Message, type Producer } from 'kafkajs';
import type { Connection } from './connection.ts';
import type { Link } from './link.ts';
import { rethrow } from './refusals.ts';

/** Brokers take about 1 MiB a batch, and kafkajs never splits one. */
const BATCH_BYTES = 900_000;
const RECORD_OVERHEAD_BYTES = 32;
/** Longer values are sent in pieces of this size. */
const PIECE_BYTES = 1 << 19;

export function* pieces(bytes: Buffer): Generator<Buffer> {
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES);
}

function sizeOf({ key, value, headers }: Message): number {
  let bytes = RECORD_OVERHEAD_BYTES + Buffer.byteLength(key ?? '') + Buffer.byteLength(value ?? '');
  for (const name in headers) bytes += name.length + Buffer.byteLength(String(headers[name])) + 8;
  return bytes;
}

function* batches(messages: Message[]): Generator<{ batch: Message[]; bytes: number }> {
  let [start, bytes] = [0, 0];
  for (const [i, message] of messages.entries()) {
    const size = sizeOf(message);
    if (i > start && bytes + size > BATCH_BYTES) {
      yield { batch: messages.slice(start, i), bytes };
      [start, bytes] = [i, 0];
    }
    bytes += size;
  }
  if (start < messages.length) yield { batch: messages.slice(start), bytes };
}

/** One batch at a time, since kafkajs reorders concurrent sends. The offsets mean something for one partition only. */
export async function sendAll(producer: Pick<Producer, 'send'>, topic: string, messages: Message[]) {
  let [start, next] = [Number.POSITIVE_INFINITY, 0];
  for (const { batch, bytes } of batches(messages)) {
    // A list of many names can outgrow a batch by itself, and would hold up all behind it. Brokers count compressed bytes.
    const compression = bytes > BATCH_BYTES ? kafkajs.CompressionTypes.GZIP : undefined;
    const [stored] = await producer.send({ topic, messages: batch, compression });
    const offset = Number(stored?.baseOffset);
    [start, next] = [Math.min(start, offset), offset + batch.length];
  }
  return { start, next };
}

/** Sends outside any transaction, in the order of the calls. After an error, some may have been stored. */
export class Sender {
  readonly #connection: Connection;
  #current?: { link: Link; producer: Promise<Producer> };
  #queue: Promise<unknown> = Promise.resolve();

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  send(topic: string, messages: Message[]) {
    const sent = this.#queue.then(async () => {
      const link = this.#current?.link ?? this.#connection.link();
      this.#current ??= { link, producer: link.producer() };
      try {
        return await sendAll(await this.#current.producer, topic, messages);
      } catch (error) {
        this.#connection.discard(link);
        this.#current = undefined;
        return rethrow(error);
      }
    });
    this.#queue = sent.catch(() => {});
    return sent;
  }
}
