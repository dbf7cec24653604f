// Keeps one term going for each partition that the roster gives this process.
import { pause } from '../ledger/bell.ts';
import { LedgerError } from '../ledger/chain.ts';
import { SetupError } from '../ledger/ledger.ts';
import type { Setting } from './ports.ts';
import { serveTerm } from './term.ts';

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 10_000;
const ROSTER_SILENCE_MS = 30_000;

export interface Service {
  /** Resolves once it has stopped and written its last batch. Rejects on what only an operator can mend. */
  done: Promise<void>;
  /** Every partition that it should write is loaded and caught up. A standby, which has none, is ready. */
  isReady(): boolean;
}

interface Running {
  stop: AbortController;
  ended: Promise<void>;
  readyAt?: number;
}

export function startService(setting: Setting, stopping: AbortSignal): Service {
  const { log, metrics } = setting;
  const terms = new Map<number, Running>();
  const retries = new Map<number, { at: number; waitMs: number }>();
  const fatal = new AbortController();
  let assigned: number[] = [];
  let confirmedAt = Number.NEGATIVE_INFINITY;
  let isStopping = false;

  function failed(partition: number, term: Running, error: unknown): void {
    if (error instanceof SetupError || error instanceof LedgerError) return fatal.abort(error);
    if (term.stop.signal.aborted) return log.info({ partition, reason: String(error) }, 'stopped writing early');
    const wasSteady = Date.now() - (term.readyAt ?? Number.POSITIVE_INFINITY) > LAST_RETRY_MS;
    const before = wasSteady ? 0 : (retries.get(partition)?.waitMs ?? 0);
    const waitMs = Math.min(Math.max(FIRST_RETRY_MS, 2 * before), LAST_RETRY_MS);
    retries.set(partition, { at: Date.now() + waitMs, waitMs });
    metrics.failed();
    log.warn({ partition, err: error }, 'stopped writing; the partition will be loaded again from the ledger');
  }

  function begin(partition: number): void {
    const startedAt = Date.now();
    const stop = new AbortController();
    function onReady() {
      if (term.readyAt !== undefined) return;
      term.readyAt = Date.now();
      log.info({ partition, tookMs: term.readyAt - startedAt }, 'writing');
    }
    const ended = serveTerm(partition, { ...setting, log: log.child({ partition }) }, stop.signal, onReady)
      .then(
        () => 'the worker is stopping',
        (error) => {
          failed(partition, term, error);
          return `the ledger cannot be written: ${error instanceof Error ? error.message : error}`;
        },
      )
      .then((reason) => {
        terms.delete(partition);
        metrics.left(partition);
        setting.inbox(partition).abandon?.(reason);
      });
    const term: Running = { stop, ended };
    terms.set(partition, term);
  }

  // A term begins only here, on fresh word from the roster. A deposed writer that tried again on its own would fence
  // its successor.
  function confirm(partitions: number[]): void {
    if (isStopping) return;
    [assigned, confirmedAt] = [partitions, Date.now()];
    metrics.holds(partitions.length);
    for (const [partition, term] of terms) if (!partitions.includes(partition)) term.stop.abort();
    for (const partition of partitions) {
      if (!terms.has(partition) && confirmedAt >= (retries.get(partition)?.at ?? 0)) begin(partition);
    }
  }

  async function run(): Promise<void> {
    const leave = new AbortController();
    const attending = setting.roster.attend(confirm, leave.signal).catch((error) => fatal.abort(error));
    await Promise.race([pause(stopping), pause(fatal.signal)]);
    isStopping = true;
    for (const term of terms.values()) term.stop.abort();
    // The partitions are given up only after the last batch, which a successor would otherwise fence.
    await Promise.all([...terms.values()].map((term) => term.ended));
    leave.abort();
    await attending;
    fatal.signal.throwIfAborted();
  }

  return {
    done: run(),
    isReady: () =>
      !isStopping &&
      Date.now() - confirmedAt < ROSTER_SILENCE_MS &&
      assigned.every((partition) => terms.get(partition)?.readyAt !== undefined),
  };
}
