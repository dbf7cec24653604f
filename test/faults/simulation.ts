// The real worker and relay over faulty ports: faults, then calm, then convergence.
import assert from 'node:assert/strict';
import { Worker } from '../../src/worker/worker.ts';
import { virtualClock } from './clock.ts';
import { fold, judge, judgeChains, unrest } from './judge.ts';
import { Load, randomFrom } from './load.ts';
import { World } from './world.ts';

const STORM_STEPS = 50;
const CALM_ROUNDS = 40;

/** Answers late, twice, with failure or not at all, until it is calm. */
function executor(world, load) {
  const { clock, random } = world;
  const commands = [];
  const unanswered = [];
  world.onMessage = (message) => {
    if (!message.sequence) return;
    commands.push(message);
    const fate = world.faultRate > 0 && random.chance(0.2) ? random.pick(['late', 'twice', 'failed', 'missing']) : '';
    const answer = load.answer(message, fate === 'failed' ? 'failed' : 'succeeded');
    if (fate === 'missing') return unanswered.push(answer);
    const delays = { late: [5000], twice: [100, 3000] }[fate] ?? [100];
    for (const delay of delays) clock.sleep(random.below(delay)).then(() => world.publish(answer));
  };
  return { commands, unanswered };
}

/** Returns whether the relay's place was lost. */
function damageStorage(world) {
  const { pick } = world.random;
  const partition = pick(world.partitions);
  const newest = Math.max(...partition.snapshots.keys());
  const harm = pick(['lose snapshots', 'cut snapshot', 'lose place']);
  if (harm === 'lose snapshots') partition.snapshots.clear();
  if (harm === 'cut snapshot' && newest > 0)
    partition.snapshots.set(newest, partition.snapshots.get(newest).subarray(0, -9));
  if (harm === 'lose place') partition.place = undefined;
  return harm === 'lose place';
}

async function play(clock, seed, bug) {
  const random = randomFrom(seed);
  const world = new World(clock, random, 1 + random.below(2));
  const load = new Load(random, ['a', 'b']);
  const { commands, unanswered } = executor(world, load);
  const publish = (event) => world.publish(event);
  let lostPlace = false;

  Object.assign(world, { bug, faultRate: random.pick([0.003, 0.01, 0.03]) });
  for (let workers = 1 + random.below(3); workers > 0; workers--) world.start();
  load.opening().forEach(publish);
  for (let step = 0; step < STORM_STEPS; step++) {
    publish(load.next());
    if (random.chance(0.04)) lostPlace = damageStorage(world) || lostPlace;
    if (random.chance(0.02)) {
      random.pick(world.members).stop.abort();
      world.start();
    }
    await clock.run(random.below(800));
  }

  world.faultRate = 0;
  unanswered.forEach(publish);
  const follower = new Worker();
  const isTaken = ({ inputs, records }) => records.findLast((record) => record.input)?.input === inputs.length;
  let [folded, problems] = [world.partitions.map(() => 0), []];
  for (let round = 0; round < CALM_ROUNDS; round++) {
    load.calm().forEach(publish);
    await clock.run(round < 5 ? 8000 : 30_000);
    const lines = world.lines();
    if (bug) judgeChains(lines);
    problems = unrest(
      fold(
        lines.flatMap((some, i) => some.slice(folded[i])),
        follower,
      ),
    );
    folded = lines.map((some) => some.length);
    if (!world.partitions.every(isTaken)) problems.push('input is waiting');
    if (problems.length === 0 || bug) break;
  }
  assert.deepEqual(world.fatal, []);
  const inputs = world.partitions.map((partition) => partition.inputs);
  // With its place lost the relay owes only open commands, and none is left open unless it failed at that.
  const totals = judge({ inputs, ledger: world.lines(), receipts: world.receipts, commands, isOwed: () => !lostPlace });
  if (!bug) assert.deepEqual(problems, []);
  const snapshots = world.partitions.reduce((sum, partition) => sum + partition.snapshots.size, 0);
  return { ...totals, faults: world.faults, snapshots, world };
}

/** Those that SEEDS names, as `7` or `1..5000`. */
export function seeds(otherwise) {
  const [first, last = first] = (process.env.SEEDS ?? otherwise).split('..').map(Number);
  return Array.from({ length: last - first + 1 }, (_, i) => first + i);
}

/** Throws if the promise is broken. The caller mocks zlib with `onOneThread`. */
export async function simulate(seed, bug) {
  const clock = virtualClock();
  try {
    return await play(clock, seed, bug);
  } catch (error) {
    error.message = `seed ${seed}: ${error.message}`;
    throw error;
  } finally {
    clock.restore();
  }
}
