// Where the verbs that read a whole ledger find it: in a file, in Kafka, or behind a running `serve`.
import { createWriteStream } from 'node:fs';
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Sealed } from '../contract/entries.ts';
import { InputError } from '../contract/errors.ts';
import { unseal } from '../ledger/chain.ts';
import { everyLine } from '../ledger/export.ts';
import type { Comparison } from '../projector/projection.ts';
import { linesOf } from './files.ts';
import { openSource, simulated } from './offline.ts';
import { connect, serverOptions } from './reading.ts';

export interface LiveSystem {
  lines(): AsyncIterable<string[]>;
  /** Undefined if there is no database to compare. */
  compare(): Promise<Comparison | undefined>;
  close(): Promise<void>;
}

function server(): LiveSystem {
  const connection = connect();
  async function* chunks() {
    const { body } = await connection.fetch('v1/ledger');
    try {
      for await (const chunk of body ?? []) yield Buffer.from(chunk);
    } catch (cause) {
      throw new Error('the server stopped before it had sent the whole ledger', { cause });
    }
  }
  return {
    lines: () => linesOf('the ledger', chunks()),
    compare: () => connection.json<Comparison>('v1/comparison'),
    close: async () => {},
  };
}

async function servers(): Promise<LiveSystem> {
  const [{ openBackend }, { createLog }, { readSettings }] = await Promise.all([
    import('./backend.ts'),
    import('./log.ts'),
    import('./settings.ts'),
  ]);
  const settings = readSettings();
  const { ledger, close } = await openBackend(settings, '', createLog('audit', 'warn'));
  async function compare() {
    if (!settings.databaseUrl) return undefined;
    const { openProjection } = await import('../projector/open.ts');
    const projection = await openProjection({ ledger, store: { url: settings.databaseUrl } });
    return projection.compare().finally(() => projection.close());
  }
  return { lines: () => everyLine(ledger), compare, close };
}

/** Kafka and Postgres themselves where they are set and no server is, so that an auditor need not trust `serve`. */
export async function withLiveSystem<T>(work: (system: LiveSystem) => Promise<T>): Promise<T> {
  const system = process.env.KAFKA_BROKERS && !serverOptions().url ? await servers() : server();
  return work(system).finally(() => system.close());
}

export async function* unsealed(batches: AsyncIterable<string[]>): AsyncGenerator<Sealed[]> {
  for await (const lines of batches) yield lines.flatMap((line) => (line.trim() ? unseal(line.trim()) : []));
}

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
