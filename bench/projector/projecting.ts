import { pino } from 'pino';
import { Registry } from 'prom-client';
import { startProjection } from '../../src/projector/background.ts';
import { millisOf, until } from '../rig/figures.ts';

export const log = pino({ level: 'warn' });

/** Starts a projector as `serve` does. `work` gets it once it has stored so many entries, and the time since it was ready. */
export async function withProjected(ledger, entries, store, work) {
  const metrics = new Registry();
  const projection = startProjection({ ledger, store, metrics, log });
  const stored = async () => (await metrics.getSingleMetric('allot_projector_entries').get()).values[0].value;
  await until(projection.isReady);
  const ms = await millisOf(() => until(async () => (await stored()) >= entries, 20));
  return work({ projection, ms }).finally(projection.close);
}
