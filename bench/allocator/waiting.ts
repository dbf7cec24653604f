// What an unrelated event costs a full cluster in which 10,000 replicas wait, beside the same cluster with none waiting.
import { inTurns, many, report } from '../rig/figures.ts';
import { deploy, joins } from '../rig/fleets.ts';
import { BareWorker, cpuMillisOf } from './bare.ts';

const [NODES, WAITING, ROUNDS] = [1000, 10_000, 100];

const WAITERS = {
  'of one size': () => ({ replicas: 1 }),
  'of many sizes and priorities': (i) => ({ replicas: 2, priority: -(i % 5), resources: { cpu: 9 + (i % 50) } }),
  'that must match a label': (i) => ({ replicas: 2, require: [{ match: { zone: `z${i % 3}` } }] }),
  'that must spread': () => ({ replicas: 5, require: [{ spread: 'zone' }] }),
  'that are atomic': () => ({ replicas: 5, atomic: true }),
};

/** Each node has 2 cores left, and each waiting replica needs at least 9. */
function fullCluster(waiter) {
  const bare = new BareWorker();
  bare.play([...joins(NODES), ...many(14, (i) => deploy(`w${i}`, { replicas: NODES, resources: { cpu: 9 } }))]);
  const workloads = waiter ? WAITING / waiter(0).replicas : 0;
  bare.play(many(workloads, (i) => deploy(`waiting${i}`, { resources: { cpu: 9 }, ...waiter(i) })));
  bare.wait();
  const missing = [...bare.cluster.workloads.values()].reduce((sum, one) => sum + (one.waiting?.missing ?? 0), 0);
  if (missing !== (waiter ? WAITING : 0)) throw new Error(`${missing} replicas wait`);
  return bare;
}

const unrelated = (round) => [
  deploy('small', { replicas: 3 }),
  ['node.cordoned', { node: `n${round}` }],
  ['node.uncordoned', { node: `n${round}` }],
  ['undeploy.requested', { workload: 'small' }],
];

function microsAnEvent(bare) {
  const events = many(ROUNDS, unrelated).flat();
  const millis = cpuMillisOf(() => {
    for (const event of events) bare.play([event]);
  });
  return (1000 * millis) / events.length;
}

const calm = fullCluster();
for (const [kind, waiter] of Object.entries(WAITERS)) {
  const crowded = fullCluster(waiter);
  const [none, some] = await inTurns(Number(process.argv[2] ?? 21), [
    () => microsAnEvent(calm),
    () => microsAnEvent(crowded),
  ]);
  report(`an event, beside replicas ${kind}`, some, 'CPU µs', ['none waiting', none]);
}
