// A column of values as one parameter in Postgres's binary array format (`array_recv`). The driver's text format
// escapes every quote of every JSON value, for the server to parse out again.

/** Postgres counts time in microseconds from here. */
const POSTGRES_EPOCH_MS = Date.UTC(2000, 0);
const BACKSLASH = 92;

export interface Element {
  oid: number;
  arrayOid: number;
  /** Writes into `scratch`, and returns how many bytes. There is room for eight; more it must reserve. */
  write(at: number, value: unknown): number;
}

let scratch = Buffer.allocUnsafeSlow(2 ** 16);
/** Its methods compile to single instructions, unlike those of a Buffer. */
let view = new DataView(scratch.buffer);

function reserve(end: number) {
  if (end <= scratch.length) return;
  const before = scratch;
  scratch = Buffer.allocUnsafeSlow(2 * end);
  view = new DataView(scratch.buffer);
  before.copy(scratch);
}

function fixed(oid: number, arrayOid: number, bytes: number, set: (at: number, value: number) => void): Element {
  return {
    oid,
    arrayOid,
    write(at, value) {
      set(at, Number(value));
      return bytes;
    },
  };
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
    write(at, value) {
      const text = String(value);
      reserve(at + text.length * 3);
      return isShortAndCopied(scratch, at, text) ? text.length : scratch.write(storable(text), at);
    },
  };
}

function setInt64(at: number, value: number) {
  const high = Math.floor(value / 2 ** 32);
  view.setInt32(at, high);
  view.setUint32(at + 4, value - high * 2 ** 32);
}

function setInt32(at: number, value: number) {
  if (value !== (value | 0)) throw new RangeError(`${value} does not fit a column of integers`);
  view.setInt32(at, value);
}

// Intake refuses a NUL and half a surrogate pair, but an entry may quote one, and a row that Postgres refuses would
// stop the projection for ever. Encoding as UTF-8 already replaces a half pair that is not escaped.
const storableText = (text: string) => (text.includes('\0') ? text.replaceAll('\0', '\ufffd') : text);
const storableJson = (text: string) =>
  text.includes('\\u') ? text.replace(/(\\\\)|\\u(?:0000|d[89a-f]..)/g, (_, backslash) => backslash ?? '\ufffd') : text;

export const ELEMENTS = new Map<string, Element>([
  ['boolean', fixed(16, 1000, 1, (at, value) => view.setUint8(at, value))],
  ['integer', fixed(23, 1007, 4, setInt32)],
  ['bigint', fixed(20, 1016, 8, setInt64)],
  ['double precision', fixed(701, 1022, 8, (at, value) => view.setFloat64(at, value))],
  ['timestamp with time zone', fixed(1184, 1185, 8, (at, ms) => setInt64(at, (ms - POSTGRES_EPOCH_MS) * 1000))],
  ['text', textual(25, 1009, storableText)],
  ['json', textual(114, 199, storableJson)],
]);

/** One field of every row, as a run of an array's elements. An undefined value is NULL. */
export function encodeRun(element: Element, rows: Record<string, unknown>[], field: string): Buffer {
  let at = 0;
  for (const row of rows) {
    const value = row[field];
    reserve(at + 12);
    const length = value === undefined ? -1 : element.write(at + 4, value);
    view.setInt32(at, length);
    at += 4 + Math.max(length, 0);
  }
  return Buffer.from(scratch.subarray(0, at));
}

export function arrayOf({ oid }: Element, length: number, runs: Buffer[]): Buffer {
  // Dimensions, whether there may be nulls, the type, and the one dimension's length and lower bound.
  const header = Buffer.alloc(20);
  for (const [i, word] of [1, 1, oid, length, 1].entries()) header.writeInt32BE(word, 4 * i);
  return Buffer.concat([header, ...runs]);
}
