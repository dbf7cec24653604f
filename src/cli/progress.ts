// Shows on stderr that long work goes on. Work that ends within a moment shows nothing.
import { counted } from './text.ts';

const EVERY_MS = { terminal: 500, log: 5000 };
const CLEAR_LINE = '\r\u001b[K';

/** Passes batches of entries through, and tells how many have gone by. */
export async function* withProgress<T>(doing: string, batches: AsyncIterable<T[]>): AsyncGenerator<T[]> {
  const { isTTY } = process.stderr;
  const began = performance.now();
  let shownAt = began;
  let count = 0;
  try {
    for await (const batch of batches) {
      yield batch;
      count += batch.length;
      const now = performance.now();
      if (now - shownAt < EVERY_MS[isTTY ? 'terminal' : 'log']) continue;
      shownAt = now;
      const rate = counted(Math.round((count / (now - began)) * 1000), 'a second', 'a second');
      const line = `${doing}: ${counted(count, 'entry', 'entries')}, ${rate}`;
      process.stderr.write(isTTY ? `${CLEAR_LINE}${line}` : `${line}\n`);
    }
  } finally {
    if (isTTY && shownAt > began) process.stderr.write(CLEAR_LINE);
  }
}
