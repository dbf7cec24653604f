// Shows on stderr that long work goes on. Work that ends within a moment shows nothing.
import { formatDuration } from '../contract/duration.ts';
import { counted } from './text.ts';

const EVERY_MS = { terminal: 500, log: 5000 };
const CLEAR_LINE = '\r\u001b[K';

/** One line that is written over on a terminal, and now and then repeated in a log. */
export class Progress {
  readonly #isTerminal = process.stderr.isTTY;
  readonly #began = performance.now();
  #shownAt = this.#began;

  /** `line` is asked only when it is due. */
  tell(line: (elapsedMs: number) => string): void {
    const now = performance.now();
    if (now - this.#shownAt < EVERY_MS[this.#isTerminal ? 'terminal' : 'log']) return;
    this.#shownAt = now;
    const text = line(now - this.#began);
    process.stderr.write(this.#isTerminal ? `${CLEAR_LINE}${text}` : `${text}\n`);
  }

  end(): void {
    if (this.#isTerminal && this.#shownAt > this.#began) process.stderr.write(CLEAR_LINE);
  }
}

/** Passes batches of entries through, and tells how many have gone by. */
export async function* withProgress<T>(doing: string, batches: AsyncIterable<T[]>): AsyncGenerator<T[]> {
  const progress = new Progress();
  let count = 0;
  const line = (ms: number) =>
    `${doing}: ${counted(count, 'entry', 'entries')}, ${counted(Math.round((count / ms) * 1000), 'a second', 'a second')}`;
  try {
    for await (const batch of batches) {
      yield batch;
      count += batch.length;
      progress.tell(line);
    }
  } finally {
    progress.end();
  }
}

/** For work that tells nothing until it is done. */
export function withClock<T>(doing: string, work: Promise<T>): Promise<T> {
  const progress = new Progress();
  const clock = setInterval(() => progress.tell((ms) => `${doing}: ${formatDuration(ms)}`), 1000);
  return work.finally(() => {
    clearInterval(clock);
    progress.end();
  });
}
