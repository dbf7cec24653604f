// Whether a worker's memory and restart follow the live cluster, and not its history. A steady cluster takes one new
// revision after another, and every command is acknowledged. One process takes all the events. Restarts are timed
// before it, when the ledger holds a tenth as many, and after it.
// Arguments: [EVENTS]
import { many, median, report, until, written } from '../rig/figures.ts';
import { deploy, joins } from '../rig/fleets.ts';
import { withSite } from './site.ts';

const EVENTS = Number(process.argv[2] ?? 5_000_000);
const [NODES, WORKLOADS, REPLICAS] = [1000, 2000, 5];
const RESTARTS = 9;
const MiB = 1 << 20;

await withSite(async (site) => {
  let [answered, revision] = [0, 0];
  await site.consume('commands', async (commands) => {
    await site.answer(commands);
    answered += commands.length;
  });

  async function rollOut() {
    const spec = { replicas: REPLICAS, maxDisrupted: REPLICAS, revision: `r${++revision}` };
    await site.publish(many(WORKLOADS, (i) => deploy(`w${i}`, spec)));
    await until(() => answered >= revision * WORKLOADS * REPLICAS);
  }

  /** Each falls at another distance from the last snapshot. */
  async function restarts() {
    const [wallMs, cpuMs] = [[], []];
    for (let i = 0; i < RESTARTS; i++) {
      await rollOut();
      await worker.stop();
      worker = await site.start('worker');
      wallMs.push(worker.loadMs);
      cpuMs.push(1000 * (await worker.metric('process_cpu_seconds_total')));
    }
    return { wallMs: median(wallMs), cpuMs: median(cpuMs) };
  }

  /** The least heap is the nearest to what is live, since the rest is garbage not yet collected. */
  async function memoryUntil(published) {
    const [heap, resident] = [[], []];
    while (site.published < published) {
      await rollOut();
      heap.push(await worker.metric('nodejs_heap_size_used_bytes'));
      resident.push(await worker.metric('process_resident_memory_bytes'));
    }
    return { heap: Math.min(...heap) / MiB, resident: median(resident) / MiB };
  }

  let worker = await site.start('worker');
  await site.publish([['policy.changed', { maxMoves: WORKLOADS * REPLICAS }], ...joins(NODES)]);
  await memoryUntil(EVENTS / 10 - RESTARTS * WORKLOADS * (1 + REPLICAS));
  const early = await restarts();

  const [before, tenths] = [site.published, []];
  for (let tenth = 1; tenth <= 10; tenth++) {
    tenths.push(await memoryUntil(before + (EVENTS * tenth) / 10));
    const [first, { heap, resident }] = [tenths[0], tenths.at(-1)];
    const events = written(site.published - before);
    report(`least heap, up to ${events} events`, heap, 'MiB', ['the first tenth', first.heap]);
    report(`median resident memory, up to ${events} events`, resident, 'MiB', ['the first tenth', first.resident]);
  }
  const late = await restarts();
  const [what, tenth] = [`restart after ${written(site.published)} events`, `after ${written(before)}`];
  report(what, late.wallMs, 'ms', [tenth, early.wallMs]);
  report(`${what}, whole process`, late.cpuMs, 'CPU ms', [tenth, early.cpuMs]);
});
