// Some of V8's defaults suit allot badly. No setting here changes any result.
import { availableParallelism } from 'node:os';
import { setFlagsFromString } from 'node:v8';

const LARGE_PROCESS_BYTES = 384 << 20;
const LOOK_EVERY_MS = 500;
/** In these, a tight heap would add nearly half to the time that a zone's loss takes. */
const SERVICES = ['worker', 'serve', 'projector'];

const isNode20 = process.versions.v8.startsWith('11.');

function tuneForLargeHeap(verb: string) {
  // With no core to spare, sharing the young generation's collection takes a fifth more CPU and is no quicker.
  if (isNode20 && availableParallelism() <= 2) setFlagsFromString('--no-parallel-scavenge');
  // A heap may grow to four times what is live before it is collected, which is too much for a large one.
  if (!SERVICES.includes(verb)) setFlagsFromString('--heap-growing-percent=85');
}

/** Call it once the verb is loaded: Node's own modules load more slowly after any flag has changed. */
export function tuneEngine(verb: string) {
  // Node 20 has no middle tier, and spends a third of a short run on optimising code that is about to end.
  if (isNode20) setFlagsFromString('--interrupt-budget=500000');
  const watch = setInterval(() => {
    if (process.memoryUsage.rss() < LARGE_PROCESS_BYTES) return;
    clearInterval(watch);
    tuneForLargeHeap(verb);
  }, LOOK_EVERY_MS).unref();
}
