// One run of the projector's thread, as the main thread sees it.
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import type { LedgerReader } from '../../ledger/ledger.ts';
import type { HostCalls, Orders, ThreadCalls } from './protocol.ts';
import { type LedgerCalls, lendLedger } from './remote-ledger.ts';

export type Thread = ReturnType<typeof startThread>;

export function startThread(ledger: LedgerReader, orders: Orders, listeners: Omit<HostCalls, keyof LedgerCalls>) {
  const worker = new Worker(createRequire(import.meta.url).resolve('#projector-thread'), {
    workerData: orders,
    // Room for a batch's rows to die young.
    resourceLimits: { maxYoungGenerationSizeMb: 96 },
  });
  const lent = lendLedger(ledger);
  const calls = createBirpc<ThreadCalls, HostCalls>(
    { ...lent.calls, ...listeners },
    {
      post: (message) => worker.postMessage(message),
      on: (listener) => worker.on('message', listener),
      timeout: -1,
    },
  );
  let cause: Error | undefined;
  worker.on('error', (error) => {
    cause ??= error;
  });
  /** Resolves with why it ended, which is also what the calls that were under way reject with. */
  const ended = new Promise<Error>((resolve) => {
    worker.once('exit', () => {
      cause ??= new Error("the projector's thread ended");
      lent.takeBack();
      calls.$close(cause);
      resolve(cause);
    });
  });
  function kill(reason: Error) {
    cause ??= reason;
    void worker.terminate();
    return ended;
  }
  const call = <T>(send: (to: ThreadCalls) => Promise<T>) => (cause ? Promise.reject(cause) : send(calls));
  return { call, ended, kill };
}
