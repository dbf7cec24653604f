// Two of V8's defaults suit allot badly. Neither setting changes any result.
import { setFlagsFromString } from 'node:v8';

const LARGE_PROCESS_BYTES = 384 << 20;
const LOOK_EVERY_MS = 500;

/** Call it once the verb is loaded: Node's own modules load more slowly after any flag has changed. */
export function tuneEngine(verb: string) {
  // Node 20 has no middle tier, and spends a third of a short run on optimising code that is about to end.
  if (process.versions.v8.startsWith('11.')) setFlagsFromString('--interrupt-budget=500000');
  // In these, a tight heap would add nearly half to the time that a zone's loss takes.
  if (['worker', 'serve', 'projector'].includes(verb)) return;
  // A heap may grow to four times what is live before it is collected, which is quick but too much for a large one.
  const watch = setInterval(() => {
    if (process.memoryUsage.rss() < LARGE_PROCESS_BYTES) return;
    setFlagsFromString('--heap-growing-percent=50');
    clearInterval(watch);
  }, LOOK_EVERY_MS).unref();
}
