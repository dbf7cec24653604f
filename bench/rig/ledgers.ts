// Ledgers that the real worker writes, with an executor that answers a while after each command.
import { FileLedger } from '../../src/ledger/file.ts';
import { lengthOf, Progress } from '../../src/worker/recovery.ts';
import { Worker } from '../../src/worker/worker.ts';
import { cloudEvent } from './fleets.ts';
import { scratchDirectory } from './processes.ts';

const START = Date.UTC(2020, 0);
const SNAPSHOT_BYTES = 2 ** 26;

/** Writes until the events end or there are so many entries. */
export async function writeLedger(ledger, events, most = Number.POSITIVE_INFINITY) {
  const [writer, worker, progress] = [await ledger.writer(0), new Worker(), new Progress()];
  let [sent, taken, entries, now] = [0, 0, 0, START];
  function send(event) {
    const origin = { via: 'kafka', topic: 'allot.events', partition: 0, offset: `${sent++}` };
    const receipt = worker.take({ event: cloudEvent(event), origin }, now);
    if (receipt.status !== 'accepted') throw new Error(JSON.stringify(receipt));
  }
  async function round() {
    const { commands } = worker.machines.get('default').cluster;
    for (const command of [...commands.keys()]) send(['command.succeeded', { command }]);
    while (worker.decide(now));
    now += 1000;
    const sealed = worker.drain();
    const span = await writer.append({ entries: sealed });
    progress.advance(span, sealed[0]?.hash, lengthOf(sealed.map(({ line }) => line)));
    if (progress.isSnapshotDue(SNAPSHOT_BYTES)) await progress.snapshot(worker, ledger, 0);
    entries += sealed.length;
  }
  for (const event of events) {
    send(event);
    if (++taken % 20 === 0) await round();
    if (entries >= most) break;
  }
  await round();
  await round();
  await writer.close();
  return { entries, events: sent, from: START, to: now };
}

/** The same into a new data directory. */
export async function writeDirectory(events, most) {
  const directory = scratchDirectory();
  const ledger = await FileLedger.open(directory);
  return { directory, ...(await writeLedger(ledger, events, most).finally(() => ledger.close())) };
}
