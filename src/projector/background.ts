// The projection in a thread of its own, which is started again whenever it ends.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import type { LedgerReader } from '../ledger/ledger.ts';
import { Backoff } from './backoff.ts';
import {
  type Location,
  type Projection,
  ProjectionUnavailable,
  QUERY_LIMITS,
  QueryError,
  type RebuildProgress,
} from './projection.ts';
import { startThread, type Thread } from './thread/host.ts';
import { Monitor } from './thread/monitor.ts';
import type { Reply, ThreadCalls } from './thread/protocol.ts';
import { Runaway, watchStatement } from './thread/runaway.ts';

const RESTART_MS = { first: 500, longest: 60_000 };
/** Ending the thread loses nothing, so a close does not wait long for it. */
const CLOSE_MS = 5000;

export interface Starting {
  ledger: LedgerReader;
  store: Location;
  log: Logger;
  metrics?: Registry;
  /** False leaves the writing to a projector in another process. */
  project?: boolean;
  queryTimeoutMs?: number;
}

export function startProjection(starting: Starting): Projection & { isReady(): boolean } {
  const { ledger, store, log, metrics, project = true, queryTimeoutMs = QUERY_LIMITS.timeoutMs } = starting;
  const monitor = new Monitor(log, project ? metrics : undefined);
  const closing = new AbortController();
  const listeners = new Map<number, (progress: RebuildProgress) => void>();
  const backoff = new Backoff(RESTART_MS);
  let lastListener = 0;
  let watch: NodeJS.Timeout | undefined;
  let thread = start();

  function start(): Thread {
    const started = startThread(
      ledger,
      { store, project, queryTimeoutMs, partitions: ledger.partitions },
      {
        report: (report) => monitor.hear(report),
        rebuildProgress: (listener, progress) => listeners.get(listener)?.(progress),
        userStatement(text) {
          clearInterval(watch);
          if (text !== undefined) watch = watchStatement(text, queryTimeoutMs, started.kill);
        },
      },
    );
    void started.ended.then(async (cause) => {
      clearInterval(watch);
      if (closing.signal.aborted) return;
      if (cause instanceof Runaway) log.warn({ problem: cause.message }, 'restarting the embedded database');
      else {
        monitor.hear({ state: 'failing', problem: cause.message });
        await backoff.wait(closing.signal);
      }
      if (!closing.signal.aborted) thread = start();
    });
    return started;
  }

  async function answer<T>(send: (calls: ThreadCalls) => Promise<Reply<T>>, statement?: string): Promise<T> {
    const reply = await thread.call(send).catch((error: Error) => {
      if (!(error instanceof Runaway)) throw new ProjectionUnavailable(error.message);
      if (error.statement === statement) throw new QueryError(error.message);
      throw new ProjectionUnavailable('the embedded database is restarting to stop another query; try again');
    });
    if ('refusal' in reply) throw new QueryError(reply.refusal);
    return reply.value;
  }

  return {
    isReady: () => monitor.isReady,
    query: (text) => answer((calls) => calls.query(text), text),
    history: (subject) => answer((calls) => calls.history(subject)),
    compare: () => answer((calls) => calls.compare()),
    rebuild(onProgress) {
      const listener = ++lastListener;
      listeners.set(listener, onProgress);
      return answer((calls) => calls.rebuild(listener)).finally(() => listeners.delete(listener));
    },
    async close() {
      closing.abort();
      const closed = thread.call((calls) => calls.close()).catch(() => {});
      await Promise.race([closed, sleep(CLOSE_MS, undefined, { ref: false })]);
      await thread.kill(new Error('the server is stopping'));
    },
  };
}
