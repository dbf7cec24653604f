// From events published on Kafka to commands read from it.
//   node bench/kafka/placements.mjs [NODES]
// With DATABASE_URL set, which must name an empty database, a projector runs beside the worker.
import { setTimeout as sleep } from 'node:timers/promises';
import { openSite, quantile, until } from './site.mjs';

const NODES = Number(process.argv[2] ?? 5000);
const [REPLICAS, PROBES] = [30, 200];
const { DATABASE_URL = '' } = process.env;

const site = await openSite({ DATABASE_URL });
const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const worker = await site.start('worker');
if (DATABASE_URL) await site.start('projector');

/** Times from a publish until `count` messages that pass the test have been read. */
const watchers = new Set();
function timed(events, count, passes, topic) {
  const startedAt = performance.now();
  const seen = [];
  return new Promise((resolve, reject) => {
    const watch = (message) => {
      if (!passes(message) || seen.push(message) < count) return;
      watchers.delete(watch);
      resolve({ ms: performance.now() - startedAt, seen });
    };
    watchers.add(watch);
    site.publish(events, topic).catch(reject);
  });
}
const show = (messages) => {
  for (const message of messages) for (const watch of watchers) watch(message);
};
await site.consume('commands', show);

const answer = (commands) => site.publish(commands.map(({ id }) => ['command.succeeded', { command: id }]));
let probes = 0;
const probe = () => {
  const deploy = ['deploy.requested', { workload: `w${probes++}` }, 'small'];
  return timed([deploy], 1, ({ subject }) => subject === 'small');
};
const isType = (type) => (command) => command.subject === 'default' && command.type === type;
const percentiles = (times) =>
  `median ${quantile(times, 0.5).toFixed(1)} ms, p99 ${quantile(times, 0.99).toFixed(1)} ms`;

async function isQuiet() {
  const before = await worker.metric('process_cpu_seconds_total');
  await sleep(500);
  return (await worker.metric('process_cpu_seconds_total')) - before < 0.05;
}

await site.publish([
  ['node.joined', { node: 'n', capacity: {} }, 'small'],
  ...many(NODES, (i) => ['node.joined', { node: `n${i}`, zone: `z${i % 3}`, capacity: { cpu: 128, memory: '512Gi' } }]),
]);
await probe();

const spec = { replicas: REPLICAS, resources: { cpu: 1, memory: '2Gi' } };
const deploys = many(NODES, (i) => ['deploy.requested', { workload: `w${i}`, ...spec }]);
const cpuBefore = await worker.metric('process_cpu_seconds_total');
const placed = await timed(deploys, NODES * REPLICAS, isType('start'));
const cpu = (await worker.metric('process_cpu_seconds_total')) - cpuBefore;
console.log(
  `${Math.round((1000 * placed.seen.length) / placed.ms)} placements a second; the worker used ${cpu.toFixed(1)} CPU s`,
);
await answer(placed.seen);
await probe();
await until(isQuiet);

const held = new Map();
const hold = (node) => held.set(node, (held.get(node) ?? 0) + 1);
for (const { data } of placed.seen) hold(data.node);

// The floor takes the same hops with bare kafkajs: read an event, commit a transaction, then send as many records.
const admin = site.kafka.admin();
const hop = (name) => `${site.prefix}.floor-${name}`;
await admin.createTopics({
  topics: ['in', 'ledger', 'out'].map((name) => ({ topic: hop(name) })),
  waitForLeaders: false,
});
await admin.disconnect();
await sleep(1000);
const writer = site.kafka.producer({ transactionalId: hop('writer'), retry: { initialRetryTime: 2, retries: 20 } });
await writer.connect();
await site.consume('floor-in', async () => {
  const transaction = await writer.transaction();
  await transaction.send({
    topic: hop('ledger'),
    messages: [{ value: JSON.stringify(placed.seen.slice(0, REPLICAS)) }],
  });
  await transaction.commit();
  await site.publish(
    many(REPLICAS, () => ['floor', placed.seen[0].data]),
    'floor-out',
  );
});
await site.consume('floor-out', show);

const [times, floor] = [[], []];
for (let i = 0; i < Math.min(PROBES, NODES / 10); i++) {
  const failure = ['node.failed', { node: `n${i}` }];
  const { ms, seen } = await timed([failure], held.get(`n${i}`), isType('move'));
  held.delete(`n${i}`);
  for (const { data } of seen) hold(data.to);
  await answer(seen);
  await sleep(20);
  times.push(ms);
  floor.push((await timed([failure], REPLICAS, isType('floor'), 'floor-in')).ms);
}
await writer.disconnect();
console.log(`node.failed to its moves: ${percentiles(times)}; bare kafkajs: ${percentiles(floor.slice(1))}`);

const lost = [...held].reduce((sum, [node, count]) => sum + (Number(node.slice(1)) % 3 === 0 ? count : 0), 0);
let loss;
timed([['zone.lost', { zone: 'z0' }]], lost, isType('move')).then((result) => (loss = result));
const waits = [];
for (; !loss; await sleep(50)) waits.push((await probe()).ms);
console.log(
  `a zone of ${lost} replicas: ${Math.round(loss.ms)} ms; another cluster waited ${Math.round(Math.max(...waits))} ms at most`,
);
await site.close();
