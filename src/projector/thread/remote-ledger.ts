// Lets the projector's thread read the ledger that the main thread has open.
import type { Batch, LedgerReader } from '../../ledger/ledger.ts';

/** An iterator that stays in the lending thread, known to the other by a number. */
function cursors<Item>() {
  const open = new Map<number, { items: AsyncIterator<Item>; ended: AbortController }>();
  let last = 0;
  function close(id: number) {
    const cursor = open.get(id);
    open.delete(id);
    cursor?.ended.abort();
    cursor?.items.return?.().catch(() => {});
  }
  return {
    open(iterate: (ended: AbortSignal) => AsyncIterable<Item>): number {
      const ended = new AbortController();
      open.set(++last, { items: iterate(ended.signal)[Symbol.asyncIterator](), ended });
      return last;
    },
    next: async (id: number): Promise<Item | undefined> => (await open.get(id)?.items.next())?.value,
    close,
    closeAll: () => [...open.keys()].forEach(close),
  };
}

export function lendLedger(ledger: LedgerReader) {
  const [batches, chunks] = [cursors<Batch>(), cursors<Uint8Array>()];
  const calls = {
    end: (partition: number) => ledger.end(partition),
    openBatches: (partition: number, from: number, follow: boolean) =>
      batches.open((ended) => ledger.read(partition, from, follow ? ended : undefined)),
    nextBatch: batches.next,
    closeBatches: batches.close,
    snapshotOffsets: (partition: number) => ledger.shelf(partition).offsets(),
    openSnapshot: (partition: number, offset: number) => chunks.open(() => ledger.shelf(partition).get(offset)),
    nextChunk: chunks.next,
    closeSnapshot: chunks.close,
  };
  function takeBack() {
    batches.closeAll();
    chunks.closeAll();
  }
  return { calls, takeBack };
}

export type LedgerCalls = ReturnType<typeof lendLedger>['calls'];
type Remote = {
  [Name in keyof LedgerCalls]: (
    ...given: Parameters<LedgerCalls[Name]>
  ) => Promise<Awaited<ReturnType<LedgerCalls[Name]>>>;
};

export function borrowLedger(remote: Remote, partitions: number): LedgerReader {
  async function* read(partition: number, from: number, follow?: AbortSignal) {
    const id = await remote.openBatches(partition, from, follow !== undefined);
    const close = () => remote.closeBatches(id);
    function ask() {
      const asked = remote.nextBatch(id);
      // A reader that stops early never awaits it.
      asked.catch(() => {});
      return asked;
    }
    follow?.addEventListener('abort', close);
    try {
      for (let coming = ask(); !follow?.aborted; ) {
        const batch = await coming;
        if (!batch) return;
        // The other thread fetches the next batch while this one is folded.
        coming = ask();
        yield batch;
      }
    } finally {
      follow?.removeEventListener('abort', close);
      await close();
    }
  }

  async function* snapshot(partition: number, offset: number) {
    const id = await remote.openSnapshot(partition, offset);
    try {
      for (let chunk = await remote.nextChunk(id); chunk; chunk = await remote.nextChunk(id)) yield Buffer.from(chunk);
    } finally {
      await remote.closeSnapshot(id);
    }
  }

  return {
    partitions,
    end: (partition) => remote.end(partition),
    read,
    shelf: (partition) => ({
      offsets: () => remote.snapshotOffsets(partition),
      get: (offset) => snapshot(partition, offset),
    }),
  };
}
