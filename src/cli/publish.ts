import type { Command } from 'commander';
import { AllotError } from '../client/connection.ts';
import { type Desk, persist } from '../client/desk.ts';
import type { Receipt } from '../contract/api/receipt.ts';
import { withDesk } from './desk.ts';
import { readSoundEvents } from './event-files.ts';
import { faultAt } from './files.ts';
import { clusterOption } from './reading.ts';
import { counted, note, show } from './text.ts';

const BATCH_EVENTS = 2000;
const BATCH_BYTES = 1 << 20;
/** With their pauses, about half a minute. */
const MOST_FAILURES = 12;

function* batches(events: unknown[]): Generator<unknown[]> {
  let [start, bytes] = [0, 0];
  for (const [i, event] of events.entries()) {
    bytes += Buffer.byteLength(JSON.stringify(event));
    if (bytes < BATCH_BYTES && i + 1 - start < BATCH_EVENTS && i + 1 < events.length) continue;
    yield events.slice(start, i + 1);
    [start, bytes] = [i + 1, 0];
  }
}

/** Sends a batch at a time, to keep the order. A batch is sent again under the same ids, so none is applied twice. */
export async function sendAll(desk: Desk, events: unknown[]): Promise<Receipt[]> {
  const receipts: Receipt[] = [];
  for (const batch of batches(events)) {
    const giveUpAt = Date.now() + 30_000;
    const goOn = ({ isUnsent }: AllotError, failures: number) =>
      // A server that was never there is not waited for.
      !(isUnsent && failures === 1 && receipts.length === 0) && failures < MOST_FAILURES && Date.now() < giveUpAt;
    try {
      receipts.push(...(await persist(() => desk.submit(batch), goOn)));
    } catch (error) {
      if (!(error instanceof AllotError)) throw error;
      const isUnknown = error.isPassing && !(error.isUnsent && receipts.length === 0);
      if (receipts.length === 0 && !isUnknown) throw error;
      const next = isUnknown ? `; the next ${batch.length} may or may not be` : '';
      const progress = `Of ${counted(events.length, 'event')}, the first ${receipts.length} are recorded${next}.`;
      throw new AllotError(`${error.message}\n${progress}`, error.status);
    }
  }
  return receipts;
}

function summary(receipts: Receipt[]): string[] {
  const counts = ['accepted', 'repeated', 'rejected'].map((status) => ({
    status,
    count: receipts.filter((receipt) => receipt.status === status).length,
  }));
  const parts = counts.filter(({ count }, i) => count > 0 || i === 0).map(({ status, count }) => `${count} ${status}`);
  return [`${counted(receipts.length, 'event')}: ${parts.join(', ')}.`];
}

export function declare(command: Command) {
  command
    .argument('<file...>', 'JSON Lines, a JSON array or YAML; "-" is standard input')
    .addOption(clusterOption())
    .option('--json', 'print a receipt for each event')
    .addHelpText('after', '\nIf any event is malformed, none is sent. It exits 1 if any is rejected.')
    .action(async (paths: string[], options: { cluster?: string; json?: boolean }) => {
      // Fresh ids: a file that says "n1 failed" must count again on the next day that n1 fails.
      const placed = await readSoundEvents(paths, { cluster: options.cluster, idPrefix: crypto.randomUUID() });
      const events = placed.map(({ event }) => event);
      const receipts = await withDesk(options.cluster, (desk) => sendAll(desk, events));
      for (const [i, { path, line }] of placed.entries()) {
        const receipt = receipts[i];
        if (receipt?.status !== 'rejected') continue;
        note(faultAt(path, line, `rejected as ${receipt.reason}: ${receipt.message}`).message);
        process.exitCode = 1;
      }
      await show(receipts, options, summary);
    });
}
