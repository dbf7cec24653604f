// The files that users name on the command line. `-` is standard input.
import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import { InputError } from '../contract/errors.ts';
import { LIMITS } from '../contract/limits.ts';
import { formatQuantity } from '../contract/quantity.ts';

const NEWLINE = 0x0a;

export const nameOf = (path: string) => (path === '-' ? 'stdin' : path);

/** A fault at a line of a file, counted from 1. */
export const faultAt = (path: string, line: number, cause: string) =>
  new InputError(`${nameOf(path)}:${line}: ${cause}`);

export const overLimit = (what: string, bytes: number) =>
  `${what} is larger than the limit of ${formatQuantity('disk', bytes)}B`;

/** The system's refusal in words. Any other error stays as it is. */
export function fileFault(doing: 'read' | 'write', path: string, cause: unknown): unknown {
  const [code, words] =
    (cause instanceof Error && 'errno' in cause && getSystemErrorMap().get(Number(cause.errno))) || [];
  if (code === undefined) return cause;
  return new InputError(`cannot ${doing} ${nameOf(path)}: ${code === 'EISDIR' ? 'it is a directory' : words}`, {
    cause,
  });
}

export async function* chunksOf(path: string): AsyncGenerator<Buffer> {
  try {
    yield* path === '-' ? process.stdin : createReadStream(path, { highWaterMark: 1 << 20 });
  } catch (cause) {
    throw fileFault('read', path, cause);
  }
}

function firstBadLine(bytes: Buffer): number {
  let line = 1;
  for (let start = 0; ; line++) {
    const end = bytes.indexOf(NEWLINE, start);
    if (end < 0 || !isUtf8(bytes.subarray(start, end))) return line;
    start = end + 1;
  }
}

/** A whole file as text, without its byte order mark. */
export async function readText(path: string, limit: number = LIMITS.fileBytes, chunks = chunksOf(path)) {
  const known = path === '-' ? undefined : await stat(path).catch(() => undefined);
  if (known && known.size > limit) throw new InputError(overLimit(path, limit));
  const parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > limit) throw new InputError(overLimit(nameOf(path), limit));
    parts.push(chunk);
  }
  const bytes = Buffer.concat(parts);
  if (!isUtf8(bytes)) throw faultAt(path, firstBadLine(bytes), 'this is not UTF-8 text; save the file as UTF-8');
  return new TextDecoder().decode(bytes);
}

/** The lines of a file of any length, some at a time and without their endings. Blank ones are kept, for counting. */
export async function* linesOf(path: string, chunks = chunksOf(path)): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let rest = '';
  for await (const chunk of chunks) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    if (rest.length > LIMITS.fileBytes) throw new InputError(overLimit(`a line of ${nameOf(path)}`, LIMITS.fileBytes));
    if (lines.length > 0) yield lines.map((line) => (line.endsWith('\r') ? line.slice(0, -1) : line));
  }
  rest += decoder.decode();
  if (rest) yield [rest];
}
