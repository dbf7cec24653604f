// A running allot, for the verbs that work on its whole ledger: behind `serve`, or in Kafka and Postgres themselves.
import { everyLine } from '../ledger/export.ts';
import type { LedgerReader } from '../ledger/ledger.ts';
import type { Comparison, Projection, RebuildProgress } from '../projector/projection.ts';
import { linesOf } from './files.ts';
import { connect, usesKafka } from './reading.ts';

type Listener = (progress: RebuildProgress) => void;

export interface LiveSystem {
  lines(): AsyncIterable<string[]>;
  /** Undefined if there is no database to compare. */
  compare(): Promise<Comparison | undefined>;
  rebuild(onProgress: Listener): Promise<void>;
  close(): Promise<void>;
}

async function* linesIn({ body }: Response, cutShort: string): AsyncGenerator<string[]> {
  async function* chunks() {
    try {
      for await (const chunk of body ?? []) yield Buffer.from(chunk);
    } catch (cause) {
      throw new Error(cutShort, { cause });
    }
  }
  yield* linesOf("the server's answer", chunks());
}

function behindServe(): LiveSystem {
  const connection = connect();
  return {
    async *lines() {
      yield* linesIn(await connection.fetch('v1/ledger'), 'the server stopped before it had sent the whole ledger');
    },
    compare: () => connection.json<Comparison>('v1/comparison'),
    async rebuild(onProgress) {
      const cutShort = 'the server went away during the rebuild; run it again';
      for await (const lines of linesIn(await connection.fetch('v1/rebuild', { body: {} }), cutShort)) {
        for (const line of lines) {
          const news: RebuildProgress | { error: string } | { finished: true } = JSON.parse(line);
          if ('finished' in news) return;
          if ('error' in news) throw new Error(news.error);
          onProgress(news);
        }
      }
      throw new Error(cutShort);
    },
    close: async () => {},
  };
}

async function withProjection<T>(ledger: LedgerReader, url: string, work: (projection: Projection) => Promise<T>) {
  const { openProjection } = await import('../projector/open.ts');
  const projection = await openProjection({ ledger, store: { url } });
  return work(projection).finally(() => projection.close());
}

async function onServers(verb: string): Promise<LiveSystem> {
  const [{ openKafka }, { quietLog }, { readSettings, required }] = await Promise.all([
    import('../kafka/kafka.ts'),
    import('./log.ts'),
    import('./settings.ts'),
  ]);
  const settings = readSettings();
  const { databaseUrl: url } = settings;
  const { ledger, close } = await openKafka(required(settings.kafka, 'KAFKA_BROKERS', verb), quietLog(verb, settings));
  return {
    lines: () => everyLine(ledger),
    compare: async () => (url ? withProjection(ledger, url, (projection) => projection.compare()) : undefined),
    rebuild: (onProgress) =>
      withProjection(ledger, required(url, 'DATABASE_URL', verb), (projection) => projection.rebuild(onProgress)),
    close,
  };
}

/** Going `direct` to Kafka and Postgres means that an auditor need not trust `serve`. */
export async function withLiveSystem<T>(
  verb: string,
  work: (system: LiveSystem) => Promise<T>,
  direct = usesKafka(),
): Promise<T> {
  const system = direct ? await onServers(verb) : behindServe();
  return work(system).finally(() => system.close());
}
