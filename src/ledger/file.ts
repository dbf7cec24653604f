// The ledger as one JSON Lines file, which is also the export format.
import { type FileHandle, open } from 'node:fs/promises';
import { join } from 'node:path';
import { Bell } from './bell.ts';
import { LedgerError, unseal } from './chain.ts';
import { claimDirectory, PRIVATE_FILE, syncNames } from './directory.ts';
import { fileShelf } from './file-shelf.ts';
import { type Batch, type Commit, type Ledger, SetupError, type Span, type Writer } from './ledger.ts';

const NEWLINE = 0x0a;
const READ_BYTES = 1 << 19;
const utf8 = new TextDecoder();

export class FileLedger implements Ledger {
  readonly partitions = 1;
  /** How much of a half-written last line was cut off on opening. No one had been told of it. */
  tornBytes = 0;
  readonly #directory: string;
  readonly #lock: FileHandle;
  readonly #file: FileHandle;
  readonly #grown = new Bell();
  #durable = 0;
  #writers = 0;
  #appending: Promise<unknown> = Promise.resolve();

  private constructor(directory: string, lock: FileHandle, file: FileHandle) {
    this.#directory = directory;
    this.#lock = lock;
    this.#file = file;
  }

  /** Opens or creates `ledger.jsonl` in the directory, and holds the directory's lock until `close`. */
  static async open(directory: string): Promise<FileLedger> {
    let lock: FileHandle | undefined;
    let file: FileHandle | undefined;
    try {
      lock = await claimDirectory(directory);
      file = await open(join(directory, 'ledger.jsonl'), 'a+', PRIVATE_FILE);
      const ledger = new FileLedger(directory, lock, file);
      await ledger.#mendTail();
      await syncNames(directory);
      return ledger;
    } catch (cause) {
      await file?.close();
      await lock?.close();
      if (cause instanceof SetupError || !(cause instanceof Error)) throw cause;
      throw new SetupError(`cannot keep a ledger in ${directory}: ${cause.message}`, { cause });
    }
  }

  partitionOf(): number {
    return 0;
  }

  async end(): Promise<number> {
    return this.#durable;
  }

  async *read(_partition: number, from: number, follow?: AbortSignal): AsyncGenerator<Batch> {
    if (from > this.#durable) throw new LedgerError(`the ledger ends at byte ${this.#durable}, before ${from}`);
    const end = follow ? Number.POSITIVE_INFINITY : this.#durable;
    for (let start = from; start < end && !follow?.aborted; ) {
      if (start === this.#durable) {
        await this.#grown.wait(follow);
        continue;
      }
      const bytes = await this.#wholeLines(start, Math.min(end, this.#durable));
      const next = start + bytes.length;
      yield { start, next, lines: utf8.decode(bytes).split(/\r?\n/).filter(Boolean) };
      start = next;
    }
  }

  async writer(): Promise<Writer> {
    const turn = ++this.#writers;
    await this.#appending;
    return {
      append: (commit) => {
        const appended = this.#appending.then(() => {
          if (turn !== this.#writers) throw new Error('another writer has taken over the ledger');
          return this.#append(commit);
        });
        this.#appending = appended.catch(() => {});
        return appended;
      },
      close: async () => {},
    };
  }

  shelf() {
    return fileShelf(join(this.#directory, 'snapshots'));
  }

  async close(): Promise<void> {
    await this.#appending;
    await this.#file.close();
    await this.#lock.close();
  }

  async #append({ entries }: Commit): Promise<Span> {
    const start = this.#durable;
    if (entries.length === 0) return { start, next: start };
    const bytes = Buffer.from(`${entries.map((sealed) => sealed.line).join('\n')}\n`);
    const { size, nlink } = await this.#file.stat();
    if (nlink === 0 || size < start) {
      throw new SetupError(`ledger.jsonl in ${this.#directory} was deleted, replaced or cut short while in use`);
    }
    // What a failed append left behind was shown to no one.
    if (size > start) await this.#file.truncate(start);
    await this.#file.appendFile(bytes);
    await this.#file.datasync();
    this.#durable += bytes.length;
    this.#grown.ring();
    return { start, next: this.#durable };
  }

  async #bytes(start: number, end: number): Promise<Buffer> {
    const { buffer, bytesRead } = await this.#file.read(Buffer.allocUnsafe(end - start), 0, end - start, start);
    if (bytesRead < buffer.length) throw new LedgerError('the ledger file was cut short while in use');
    return buffer;
  }

  async #wholeLines(start: number, end: number): Promise<Buffer> {
    for (let size = READ_BYTES; ; size *= 2) {
      const bytes = await this.#bytes(start, Math.min(end, start + size));
      const length = bytes.lastIndexOf(NEWLINE) + 1;
      if (length > 0) return bytes.subarray(0, length);
      if (start + size >= end) throw new LedgerError('the ledger file was changed while in use');
    }
  }

  async #mendTail(): Promise<void> {
    const { size } = await this.#file.stat();
    let whole = size;
    for (let length = 0; whole > 0 && length === 0; ) {
      const start = Math.max(0, whole - READ_BYTES);
      length = (await this.#bytes(start, whole)).lastIndexOf(NEWLINE) + 1;
      whole = start + length;
    }
    if (whole < size) {
      const tail = utf8.decode(await this.#bytes(whole, size));
      if (isTorn(tail)) {
        await this.#file.truncate(whole);
        this.tornBytes = size - whole;
      } else {
        unseal(tail);
        await this.#file.appendFile('\n');
      }
    }
    // A killed process may have written lines that it never synced, and they are about to be shown.
    await this.#file.datasync();
    this.#durable = (await this.#file.stat()).size;
  }
}

/** A line that lacks only its newline, as some editors save it, is whole. */
function isTorn(line: string): boolean {
  try {
    JSON.parse(line);
    return false;
  } catch {
    return true;
  }
}
