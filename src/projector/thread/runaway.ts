// Nothing interrupts a statement in PGlite but the end of its thread, after which it recovers from its log.
import { QUERY_LIMITS, tooSlow } from '../projection.ts';

const WATCH_MS = 100;

/** Why the thread was ended, and for which statement. */
export class Runaway extends Error {
  statement = '';
}

export function watchStatement(statement: string, timeoutMs: number, stop: (reason: Runaway) => void): NodeJS.Timeout {
  const [began, memory] = [Date.now(), process.memoryUsage.rss()];
  const watch = setInterval(() => {
    const isGreedy = process.memoryUsage.rss() - memory > QUERY_LIMITS.embeddedMemoryBytes;
    if (!isGreedy && Date.now() - began <= timeoutMs) return;
    clearInterval(watch);
    const problem = isGreedy ? 'the query took too much memory and was stopped' : tooSlow(timeoutMs);
    stop(Object.assign(new Runaway(problem), { statement }));
  }, WATCH_MS);
  return watch;
}
