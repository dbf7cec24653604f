// Ledgers that the real worker writes, with an executor that answers a while after each command.
import { FileLedger } from '../../src/ledger/file.ts';
import { Progress } from '../../src/worker/recovery.ts';
import { Worker } from '../../src/worker/worker.ts';

const START = Date.UTC(2030, 0);
const RESOURCES = { cpu: 1, memory: '2Gi' };

function* joins(nodes) {
  for (let i = 0; i < nodes; i++) {
    yield ['node.joined', { node: `node-${i}`, zone: `zone-${i % 3}`, capacity: { cpu: 64, memory: '256Gi' } }];
  }
}

/** 150,000 replicas arrive on 5,000 nodes. */
export function* filling() {
  yield* joins(5000);
  for (let i = 0; i < 5000; i++)
    yield ['deploy.requested', { workload: `app-${i}`, replicas: 30, resources: RESOURCES }];
}

/** 4,000 replicas for ever: workloads are replaced by new ones, and nodes fail and recover. */
export function* churning() {
  yield* joins(300);
  for (let i = 0; ; i++) {
    if (i >= 100) yield ['undeploy.requested', { workload: `app-${i - 100}` }];
    yield ['deploy.requested', { workload: `app-${i}`, replicas: 40, resources: RESOURCES }];
    if (i % 5 === 0)
      yield [i % 10 ? 'node.recovered' : 'node.failed', { node: `node-${(Math.floor(i / 10) * 7) % 300}` }];
  }
}

/** Writes until the events end or there are so many entries. */
export async function writeLedger(directory, events, most = Number.POSITIVE_INFINITY) {
  const ledger = await FileLedger.open(directory);
  const [writer, worker, progress] = [await ledger.writer(), new Worker(), new Progress()];
  let [sent, taken, entries, now] = [0, 0, 0, START];
  function send(type, data) {
    const event = { specversion: '1.0', id: `event-${++sent}`, source: 'bench', subject: 'default', type, data };
    worker.take({ event, origin: { via: 'kafka', topic: 'allot.events', partition: 0, offset: `${sent}` } }, now);
  }
  async function round() {
    const { commands } = worker.machines.get('default').cluster;
    for (const command of [...commands.keys()]) send('command.succeeded', { command });
    while (worker.decide(now));
    now += 1000;
    const sealed = worker.drain();
    const span = await writer.append({ entries: sealed });
    progress.advance(span, sealed[0]?.hash, span.next - span.start);
    if (progress.isSnapshotDue(2 ** 26)) await progress.snapshot(worker, ledger, 0);
    entries += sealed.length;
  }
  for (const [type, data] of events) {
    send(type, data);
    if (++taken % 20 === 0) await round();
    if (entries >= most) break;
  }
  await round();
  await round();
  return { ledger, entries, events: sent, from: START, to: now };
}
