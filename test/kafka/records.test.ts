import fc from 'fast-check';
import theirs from 'kafkajs/src/protocol/recordBatch/record/v0/index.js';
import { test } from 'vitest';
import { encodeRecord } from '../../src/kafka/records.ts';

const text = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.constantFrom('\ud800', ...[63, 64, 8191, 8192, 1 << 20].map((length) => 'x'.repeat(length))),
);
const bytes = fc.oneof(
  text,
  fc.uint8Array().map((array) => Buffer.from(array)),
);
const record = fc.record(
  {
    offsetDelta: fc.nat(1_000_000),
    key: fc.option(bytes),
    value: fc.option(bytes),
    headers: fc.dictionary(fc.string(), fc.oneof(bytes, fc.array(bytes, { maxLength: 2 })), { maxKeys: 3 }),
  },
  { requiredKeys: ['offsetDelta', 'value'] },
);

test('a record has the bytes that kafkajs would give it', () =>
  fc.assert(
    fc.property(record, (one) => encodeRecord(one).equals(theirs(one).buffer)),
    { numRuns: 500 },
  ));
