// The projection in a thread of its own, which is started again whenever it ends.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import type { LedgerReader } from '../ledger/ledger.ts';
import {
  type Location,
  type Projection,
  ProjectionUnavailable,
  QUERY_LIMITS,
  QueryError,
  type RebuildProgress,
  TOO_SLOW,
} from './projection.ts';
import { startThread, type Thread } from './thread/host.ts';
import { Monitor } from './thread/monitor.ts';
import type { Reply } from './thread/protocol.ts';

const RESTART_MS = { first: 250, longest: 60_000 };
/** Ending the thread loses nothing, so a close does not wait long for it. */
const CLOSE_MS = 5000;
const WATCH_MS = 100;

export interface Starting {
  ledger: LedgerReader;
  store: Location;
  log: Logger;
  metrics?: Registry;
  /** False leaves the writing to a projector in another process. */
  project?: boolean;
}

/** Nothing interrupts a statement in PGlite but the end of its thread, after which it recovers from its log. */
class Runaway extends Error {}

function watchStatement(stop: (reason: Runaway) => void): NodeJS.Timeout {
  const [began, memory] = [Date.now(), process.memoryUsage.rss()];
  return setInterval(() => {
    if (Date.now() - began > QUERY_LIMITS.milliseconds) stop(new Runaway(TOO_SLOW));
    if (process.memoryUsage.rss() - memory > QUERY_LIMITS.embeddedMemoryBytes) {
      stop(new Runaway('the query took too much memory and was stopped'));
    }
  }, WATCH_MS);
}

export function startProjection(starting: Starting): Projection & { isReady(): boolean } {
  const { ledger, store, log, metrics, project = true } = starting;
  const monitor = new Monitor(log, project ? metrics : undefined);
  const closing = new AbortController();
  const listeners = new Map<number, (progress: RebuildProgress) => void>();
  let lastListener = 0;
  let delay = RESTART_MS.first;
  let watch: NodeJS.Timeout | undefined;
  let thread = start();

  function start(): Thread {
    const began = Date.now();
    const started = startThread(
      ledger,
      { store, project, partitions: ledger.partitions },
      {
        report: (report) => monitor.hear(report),
        rebuildProgress: (listener, progress) => listeners.get(listener)?.(progress),
        userStatement(running) {
          clearInterval(watch);
          if (running) watch = watchStatement(started.kill);
        },
      },
    );
    void started.ended.then(async (cause) => {
      clearInterval(watch);
      if (closing.signal.aborted) return;
      if (cause instanceof Runaway) log.warn({ problem: cause.message }, 'restarting the embedded database');
      else {
        monitor.hear({ state: 'failing', problem: cause.message });
        delay = Date.now() - began > RESTART_MS.longest ? RESTART_MS.first : Math.min(delay * 2, RESTART_MS.longest);
        await sleep(delay, undefined, { signal: closing.signal }).catch(() => {});
      }
      if (!closing.signal.aborted) thread = start();
    });
    return started;
  }

  async function answer<T>(call: Promise<Reply<T>>, { isQuery } = { isQuery: false }): Promise<T> {
    const reply = await call.catch((error: Error) => {
      throw isQuery && error instanceof Runaway
        ? new QueryError(error.message)
        : new ProjectionUnavailable(error.message);
    });
    if ('refusal' in reply) throw new QueryError(reply.refusal);
    return reply.value;
  }

  return {
    isReady: () => monitor.isReady,
    query: (text) => answer(thread.calls.query(text), { isQuery: true }),
    history: (subject) => answer(thread.calls.history(subject)),
    compare: () => answer(thread.calls.compare()),
    rebuild(onProgress) {
      const listener = ++lastListener;
      listeners.set(listener, onProgress);
      return answer(thread.calls.rebuild(listener)).finally(() => listeners.delete(listener));
    },
    async close() {
      closing.abort();
      await Promise.race([thread.calls.close().catch(() => {}), sleep(CLOSE_MS, undefined, { ref: false })]);
      await thread.kill(new Error('the server is stopping'));
    },
  };
}
