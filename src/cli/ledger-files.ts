// Ledgers in files, for the verbs that take their lines as they are or read them more than once.
import { createWriteStream } from 'node:fs';
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { InputError } from '../contract/errors.ts';
import { linesOf } from './files.ts';
import { openSource, simulated } from './offline.ts';

/** A ledger's lines as they are, sound or not. For a file of events, those of the ledger that they would make. */
export async function* ledgerLinesOf(path: string, cluster?: string): AsyncGenerator<string[]> {
  const { isLedger, chunks } = await openSource(path);
  if (isLedger) return yield* linesOf(path, chunks);
  for await (const entries of simulated(path, chunks, cluster)) yield entries.map(({ line }) => line);
}

/** Lends a file that holds these lines and can be read more than once, which a pipe cannot. */
export async function withCopy<T>(batches: AsyncIterable<string[]>, work: (path: string) => Promise<T>): Promise<T> {
  const directory = await mkdtemp(join(tmpdir(), 'allot-'));
  try {
    const copy = join(directory, 'ledger.jsonl');
    async function* text() {
      for await (const lines of batches) yield lines.map((line) => `${line}\n`).join('');
    }
    await pipeline(text, createWriteStream(copy));
    return await work(copy);
  } finally {
    await rm(directory, { recursive: true });
  }
}

export const isRegularFile = async (path: string) =>
  path !== '-' && ((await stat(path).catch(() => undefined))?.isFile() ?? false);

/** For a verb that takes its file either way. */
export function oneFile(argument: string | undefined, from: string | undefined): string | undefined {
  if (argument !== undefined && from !== undefined)
    throw new InputError('give the file once: as it is, or with --from');
  return argument ?? from;
}
