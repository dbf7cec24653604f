// What a command costs in a drain and in a roll-out, beside a plain placement in the same cluster of 10,000 nodes.
// Each figure includes taking the command's answer.
import { inTurns, many, report } from '../rig/figures.ts';
import { deploy, joins } from '../rig/fleets.ts';
import { BareWorker, cpuMillisOf } from './bare.ts';

const [NODES, DRAINED, ROLLED] = [10_000, 100, 10_000];

const stateful = { replicas: 4, stateful: true };
const services = (prefix, more) => many(ROLLED / 25, (i) => deploy(`${prefix}${i}`, { replicas: 25, ...more }));
const giant = (revision) => [deploy('giant', { replicas: ROLLED, revision })];

const bare = new BareWorker();
bare.play([
  ...joins(NODES),
  ...many(2500, (i) => deploy(`w${i}`)),
  ...many(5000, (i) => deploy(`store${i}`, stateful)),
  ...services('rolled'),
]);
bare.wait();

function microsACommand(events) {
  let commands = 0;
  const millis = cpuMillisOf(() => {
    commands = bare.play(events);
  });
  if (commands < 1000) throw new Error(`only ${commands} commands were issued`);
  return (1000 * millis) / commands;
}

const draining = (round) => many(DRAINED, (i) => ['drain.requested', { node: `n${round * DRAINED + i}` }]);
const [placing, ...others] = await inTurns(7, [
  (round) => microsACommand(services(`new${round}-`)),
  (round) => microsACommand(draining(round)),
  (round) => microsACommand(services('rolled', { revision: round })),
]);
bare.play(giant());
others.push(
  ...(await inTurns(7, [(round) => microsACommand(giant(round)), (round) => microsACommand(draining(7 + round))])),
);
const names = [
  'draining 100 nodes',
  'rolling 400 workloads of 25 replicas',
  'rolling one workload of 10,000 replicas',
  'draining 100 nodes, with that one on every node',
];
for (const [i, name] of names.entries()) report(name, others[i], 'CPU µs', ['a placement', placing]);
