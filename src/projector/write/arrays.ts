// A column of values as one parameter in Postgres's binary array format (`array_recv`). The driver's text format
// escapes every quote of every JSON value, for the server to parse out again.

/** Postgres counts time in microseconds from here. */
const POSTGRES_EPOCH_MS = Date.UTC(2000, 0);
const BACKSLASH = 92;

interface Element {
  oid: number;
  arrayOid: number;
  /** The most bytes that a value can take. */
  room(value: unknown): number;
  /** Returns the bytes written. */
  write(buffer: Buffer, at: number, value: unknown): number;
}

function fixed(oid: number, arrayOid: number, bytes: number, write: (to: Buffer, at: number, value: number) => void) {
  const element: Element = {
    oid,
    arrayOid,
    room: () => bytes,
    write(buffer, at, value) {
      write(buffer, at, Number(value));
      return bytes;
    },
  };
  return element;
}

/** Most values are short names in ASCII, which a loop copies in less time than a call into Node takes. */
function isShortAndCopied(buffer: Buffer, at: number, text: string): boolean {
  if (text.length > 24) return false;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code === 0 || code === BACKSLASH || code > 127) return false;
    buffer[at + i] = code;
  }
  return true;
}

function textual(oid: number, arrayOid: number, storable: (text: string) => string): Element {
  return {
    oid,
    arrayOid,
    room: (value) => String(value).length * 3,
    write(buffer, at, value) {
      const text = String(value);
      return isShortAndCopied(buffer, at, text) ? text.length : buffer.write(storable(text), at);
    },
  };
}

function writeInt64(buffer: Buffer, at: number, value: number) {
  const high = Math.floor(value / 2 ** 32);
  buffer.writeInt32BE(high, at);
  buffer.writeUInt32BE(value - high * 2 ** 32, at + 4);
}

// Intake refuses a NUL and half a surrogate pair, but an entry may quote one, and a row that Postgres refuses would
// stop the projection for ever. Encoding as UTF-8 already replaces a half pair that is not escaped.
const storableText = (text: string) => (text.includes('\0') ? text.replaceAll('\0', '\ufffd') : text);
const storableJson = (text: string) =>
  text.includes('\\u') ? text.replace(/(\\\\)|\\u(?:0000|d[89a-f]..)/g, (_, backslash) => backslash ?? '\ufffd') : text;

export const ELEMENTS = new Map<string, Element>([
  ['boolean', fixed(16, 1000, 1, (to, at, value) => to.writeUInt8(value, at))],
  ['integer', fixed(23, 1007, 4, (to, at, value) => to.writeInt32BE(value, at))],
  ['bigint', fixed(20, 1016, 8, writeInt64)],
  ['double precision', fixed(701, 1022, 8, (to, at, value) => to.writeDoubleBE(value, at))],
  [
    'timestamp with time zone',
    fixed(1184, 1185, 8, (to, at, ms) => writeInt64(to, at, (ms - POSTGRES_EPOCH_MS) * 1000)),
  ],
  ['text', textual(25, 1009, storableText)],
  ['json', textual(114, 199, storableJson)],
]);

let scratch = Buffer.allocUnsafe(2 ** 16);

/** One field of every row. An undefined value is NULL. */
export function encodeColumn(type: string, rows: Record<string, unknown>[], field: string): Buffer {
  const element = ELEMENTS.get(type);
  if (!element) throw new Error(`a column of type ${type} has no binary form`);
  let at = 0;
  // Dimensions, whether there may be nulls, the type, and the one dimension's length and lower bound.
  for (const word of [1, 1, element.oid, rows.length, 1]) at = scratch.writeInt32BE(word, at);
  for (const row of rows) {
    const value = row[field];
    const end = at + 4 + (value === undefined ? 0 : element.room(value));
    if (end > scratch.length) scratch = Buffer.concat([scratch], end * 2);
    const length = value === undefined ? -1 : element.write(scratch, at + 4, value);
    at = scratch.writeInt32BE(length, at) + Math.max(length, 0);
  }
  return Buffer.from(scratch.subarray(0, at));
}
