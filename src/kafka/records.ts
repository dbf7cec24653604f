// One record in Kafka's message format. kafkajs allocates several zeroed buffers for each, which costs more than the
// rest of sending it, mostly in the garbage collector.
import type { Message } from 'kafkajs';

type Bytes = Buffer | string | null | undefined;

export interface Numbered extends Pick<Message, 'key' | 'value' | 'headers'> {
  offsetDelta: number;
}

/** Every number here is small and at least -1, the length of what is absent. */
const zigzag = (number: number) => (number < 0 ? 1 : 2 * number);
const lengthOf = (bytes: Bytes) => (bytes === null || bytes === undefined ? -1 : Buffer.byteLength(bytes));

function numberBytes(number: number): number {
  let count = 1;
  for (let rest = zigzag(number); rest > 0x7f; rest >>>= 7) count++;
  return count;
}

function writeNumber(buffer: Buffer, at: number, number: number): number {
  let rest = zigzag(number);
  for (; rest > 0x7f; rest >>>= 7) buffer[at++] = (rest & 0x7f) | 0x80;
  buffer[at] = rest;
  return at + 1;
}

/** Its time is that of its batch. */
export function encodeRecord({ offsetDelta, key, value, headers = {} }: Numbered): Buffer {
  const fields: Bytes[] = [key, value];
  for (const name in headers) {
    const given = headers[name];
    for (const one of Array.isArray(given) ? given : [given]) fields.push(name, one);
  }
  const [lengths, headerCount] = [fields.map(lengthOf), fields.length / 2 - 1];
  let size = 2 + numberBytes(offsetDelta) + numberBytes(headerCount);
  for (const length of lengths) size += numberBytes(length) + Math.max(length, 0);

  const buffer = Buffer.allocUnsafe(numberBytes(size) + size);
  // No attributes, and no time since the batch's.
  let at = buffer.writeUInt16BE(0, writeNumber(buffer, 0, size));
  at = writeNumber(buffer, at, offsetDelta);
  for (const [i, field] of fields.entries()) {
    if (i === 2) at = writeNumber(buffer, at, headerCount);
    at = writeNumber(buffer, at, lengths[i] ?? -1);
    at += typeof field === 'string' ? buffer.write(field, at) : (field?.copy(buffer, at) ?? 0);
  }
  if (headerCount === 0) writeNumber(buffer, at, 0);
  return buffer;
}
