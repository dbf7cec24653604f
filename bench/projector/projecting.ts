import { pino } from 'pino';
import { Registry } from 'prom-client';
import { startProjection } from '../../src/projector/background.ts';
import { millisOf, until } from '../rig/figures.ts';

export const log = pino({ level: 'warn' });

/**
 * Starts a projector as `serve` does, and gives it to `work` once it has stored so many entries, with the time that
 * took and the most that the process's memory grew by. Its start-up is not counted.
 */
export async function withProjected(ledger, entries, store, work) {
  const before = process.memoryUsage.rss();
  const metrics = new Registry();
  const projection = startProjection({ ledger, store, metrics, log });
  const stored = async () => (await metrics.getSingleMetric('allot_projector_entries').get()).values[0].value;
  await until(projection.isReady);
  let peak = 0;
  const ms = await millisOf(() =>
    until(async () => {
      peak = Math.max(peak, process.memoryUsage.rss());
      return (await stored()) >= entries;
    }, 20),
  );
  return work({ projection, ms, grownMiB: (peak - before) / 2 ** 20 }).finally(projection.close);
}
