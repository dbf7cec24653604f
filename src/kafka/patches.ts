// The faults of kafkajs 2.2.4 that none of its options or hooks can mend. Its version is pinned for their sake.
import { createRequire } from 'node:module';
import { BATCH_LIMIT_BYTES, Oversized } from './codecs.ts';
import { UNREADABLE } from './headers.ts';
import type { RawRecord } from './reader.ts';
import { encodeRecord, type Numbered } from './records.ts';

const require = createRequire(import.meta.url);

const BATCH_LIMIT_RECORDS = 1_000_000;
/** A fetch is decoded only until it has this much. The next one goes on from there. */
const ENOUGH = { records: 20_000, bytes: 8 << 20 };

/** Where the fields of a record batch stand, from Kafka's message format. */
const BATCH = { length: 8, body: 12, attributes: 21, lastOffsetDelta: 23, producerId: 43, count: 57, records: 61 };
const TRANSACTIONAL = 0x10;

/** Only for a module whose users kafkajs loads at its first request of their kind. */
function replace(module: string, exports: unknown): void {
  require(module);
  Object.assign(require.cache[require.resolve(module)] ?? {}, { exports });
}

/** It sets a timer of no length after each response, and again when that fires, with nothing to send. */
function stopIdleSpinning(): void {
  const queue = require('kafkajs/src/network/requestQueue/index.js').prototype;
  const schedule = queue.scheduleCheckPendingRequests;
  queue.scheduleCheckPendingRequests = function (this: { pending: unknown[] }) {
    if (this.pending.length > 0) schedule.call(this);
  };
}

/** One record in place of a batch that is too large to open, so that it is rejected and reading goes on. */
function standIn(batch: Buffer): RawRecord {
  const first = Number(batch.readBigInt64BE(0));
  const last = first + batch.readInt32BE(BATCH.lastOffsetDelta);
  const limits = `${BATCH_LIMIT_BYTES} bytes or ${BATCH_LIMIT_RECORDS} records`;
  const message = `the batch at offsets ${first} to ${last} holds more than ${limits}; none of it was taken`;
  const batchContext = {
    producerId: String(batch.readBigInt64BE(BATCH.producerId)),
    inTransaction: (batch.readInt16BE(BATCH.attributes) & TRANSACTIONAL) !== 0,
  };
  const headers = { [UNREADABLE]: message };
  return { offset: String(last), key: null, value: null, headers, isControlRecord: false, batchContext };
}

/**
 * It opens every batch of a fetch however large, and overflows the stack on one of more than about 120,000 records.
 * Either would stop the worker at that offset for ever.
 */
function boundDecoding(): void {
  const Decoder = require('kafkajs/src/protocol/decoder.js');
  const decodeBatch = require('kafkajs/src/protocol/recordBatch/v0/decoder.js');

  async function recordsOf(batch: Buffer): Promise<RawRecord[]> {
    if (batch.readInt32BE(BATCH.count) > BATCH_LIMIT_RECORDS) return [standIn(batch)];
    try {
      return (await decodeBatch(new Decoder(batch))).records;
    } catch (error) {
      if (error instanceof Oversized) return [standIn(batch)];
      throw error;
    }
  }

  async function decodeMessages(response: { readBytes(): Buffer | null }): Promise<RawRecord[]> {
    const records: RawRecord[] = [];
    let bytes = 0;
    for (let rest = response.readBytes() ?? Buffer.of(); rest.length >= BATCH.records; ) {
      const length = BATCH.body + rest.readInt32BE(BATCH.length);
      // A fetch may end in the middle of a batch.
      if (length > rest.length || records.length >= ENOUGH.records || bytes >= ENOUGH.bytes) break;
      for (const record of await recordsOf(rest.subarray(0, length))) {
        records.push(record);
        bytes += (record.key?.length ?? 0) + (record.value?.length ?? 0);
      }
      rest = rest.subarray(length);
    }
    return records;
  }

  replace('kafkajs/src/protocol/requests/fetch/v4/decodeMessages.js', decodeMessages);
}

function cheapenEncoding(): void {
  replace('kafkajs/src/protocol/recordBatch/record/v0/index.js', (record: Numbered) => {
    const buffer = encodeRecord(record);
    // As much of its `Encoder` as a batch looks at.
    return { buf: buffer, buffer };
  });
}

export function patchKafkajs(): void {
  stopIdleSpinning();
  boundDecoding();
  cheapenEncoding();
}
