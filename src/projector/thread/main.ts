// The projector's thread. Folding and an embedded database both compute for long stretches, which here hold up no one.
import { parentPort, workerData } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import { openProjection } from '../open.ts';
import { type Projection, QueryError } from '../projection.ts';
import { distrust } from '../store/durability.ts';
import { messageOf } from '../store/store.ts';
import type { HostCalls, Orders, Reply, ThreadCalls } from './protocol.ts';
import { borrowLedger } from './remote-ledger.ts';

const { store, partitions, project, queryTimeoutMs }: Orders = workerData;

async function reply<T>(work: (projection: Projection) => Promise<T>): Promise<Reply<T>> {
  try {
    return { value: await work(await opened) };
  } catch (error) {
    if (error instanceof QueryError) return { refusal: error.message };
    throw new Error(messageOf(error));
  }
}

const calls: ThreadCalls = {
  query: (text) => reply((projection) => projection.query(text)),
  history: (subject) => reply((projection) => projection.history(subject)),
  compare: () => reply((projection) => projection.compare()),
  rebuild: (listener) =>
    reply((projection) => projection.rebuild((progress) => host.rebuildProgress.asEvent(listener, progress))),
  close: async () => (await opened).close(),
};

const host = createBirpc<HostCalls, ThreadCalls>(calls, {
  post: (message) => parentPort?.postMessage(message),
  on: (listener) => parentPort?.on('message', listener),
  timeout: -1,
});

const opened = openProjection({
  ledger: borrowLedger(host, partitions),
  store,
  queryTimeoutMs,
  onUserStatement: (text) => host.userStatement.asEvent(text),
});

try {
  const projection = await opened;
  if (project) await projection.follow((report) => host.report.asEvent(report));
} catch (error) {
  if ('url' in store) throw error;
  // This ends the thread. The next one begins with an empty database, and fills it from the ledger.
  await distrust(store.directory);
  throw new Error(`${messageOf(error)}; making the database again from the ledger`);
}
