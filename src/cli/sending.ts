// What `publish` and `send` share: getting events into the ledger past a server that comes and goes.
import { AllotError } from '../client/connection.ts';
import { type Desk, persist } from '../client/desk.ts';
import type { Receipt } from '../contract/api/receipt.ts';
import { counted } from './text.ts';

const BATCH_EVENTS = 2000;
const BATCH_BYTES = 1 << 20;
const PATIENCE_MS = 30_000;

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
    const giveUpAt = Date.now() + PATIENCE_MS;
    const goOn = ({ isUnsent }: AllotError, failures: number) =>
      // A server that was never there is not waited for.
      !(isUnsent && failures === 1 && receipts.length === 0) && Date.now() < giveUpAt;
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
