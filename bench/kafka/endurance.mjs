// Whether a worker's memory and restart follow the live cluster, and not its history.
//   node bench/kafka/endurance.mjs [EVENTS]
// A steady cluster takes one new revision after another, and every command is acknowledged. One process takes all the
// EVENTS (5 million). Restarts are timed before it, when the ledger holds a tenth as many, and after it.
import { openSite, quantile, until } from './site.mjs';

const EVENTS = Number(process.argv[2] ?? 5_000_000);
const [NODES, WORKLOADS, REPLICAS] = [1000, 2000, 5];
const RESTARTS = 7;
const MiB = 1 << 20;

const site = await openSite();
const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
let [answered, revision] = [0, 0];
await site.consume('commands', async (commands) => {
  await site.publish(commands.map(({ id }) => ['command.succeeded', { command: id }]));
  answered += commands.length;
});

async function rollOut() {
  const spec = { replicas: REPLICAS, maxDisrupted: REPLICAS, resources: { cpu: 1 }, revision: `r${++revision}` };
  await site.publish(many(WORKLOADS, (i) => ['deploy.requested', { workload: `w${i}`, ...spec }]));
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
    cpuMs.push(Math.round(1000 * (await worker.metric('process_cpu_seconds_total'))));
  }
  console.log(`restarts after ${site.published()} events: ${wallMs.join(', ')} ms; CPU ${cpuMs.join(', ')} ms`);
  return { wallMs: quantile(wallMs, 0.5), cpuMs: quantile(cpuMs, 0.5) };
}

let worker = await site.start('worker');
await site.publish([
  ['policy.changed', { maxMoves: WORKLOADS * REPLICAS }],
  ...many(NODES, (i) => ['node.joined', { node: `n${i}`, zone: `z${i % 3}`, capacity: { cpu: 64 } }]),
]);
while (site.published() < EVENTS / 10 - RESTARTS * WORKLOADS * (1 + REPLICAS)) await rollOut();
const early = await restarts();

const [first, startedAt, tenths] = [site.published(), performance.now(), []];
for (let tenth = 1; tenth <= 10; tenth++) {
  const [heap, resident] = [[], []];
  while (site.published() - first < (EVENTS * tenth) / 10) {
    await rollOut();
    heap.push(await worker.metric('nodejs_heap_size_used_bytes'));
    resident.push(await worker.metric('process_resident_memory_bytes'));
  }
  // The least is the nearest to what is live, since the rest is garbage not yet collected.
  const [leastHeapMiB, medianResidentMiB] = [Math.min(...heap), quantile(resident, 0.5)].map((n) =>
    Math.round(n / MiB),
  );
  tenths.push({ events: site.published() - first, leastHeapMiB, medianResidentMiB });
  console.error(tenths.at(-1));
}
const seconds = (performance.now() - startedAt) / 1000;
const cpuSeconds = await worker.metric('process_cpu_seconds_total');
const late = await restarts();

console.table(tenths);
console.log(`${Math.round(EVENTS / seconds)} events a second; the worker used ${Math.round(cpuSeconds)} CPU seconds`);
for (const kind in early) {
  console.log(
    `median restart, ${kind}: ${early[kind]}, then ${late[kind]}; ratio ${(late[kind] / early[kind]).toFixed(2)}`,
  );
}
await site.close();
