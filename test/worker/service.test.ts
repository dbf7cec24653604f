// The loop's timing, on a virtual clock and ports that do not fail.
import { expect, onTestFinished, test, vi } from 'vitest';
import { virtualClock } from '../faults/clock.ts';
import { Load, randomFrom } from '../faults/load.ts';
import { World } from '../faults/world.ts';

vi.mock('node:zlib', async (actual) => (await import('../faults/zlib.ts')).onOneThread(await actual()));

/** A replica on n1, which has failed and has a minute's grace. */
async function inGrace() {
  const clock = virtualClock();
  onTestFinished(clock.restore);
  const world = new World(clock, randomFrom(1), 1);
  const load = new Load(world.random, []);
  const publish = (type, data, cluster = 'a') => world.publish(load.event(cluster, type, data));
  const commands = [];
  world.onMessage = (message) => message.sequence && commands.push(message);
  publish('policy.changed', { statelessGrace: '1m' });
  for (const node of ['n1', 'n2']) publish('node.joined', { node, capacity: {} });
  publish('deploy.requested', { workload: 'web' });
  publish('replica.observed', { workload: 'web', node: 'n1' });
  publish('node.failed', { node: 'n1' });
  const member = world.start();
  await clock.run(1000);
  const recoverBehindOthers = () => {
    for (let i = 0; i < 300; i++) publish('node.cordoned', { node: 'unknown' });
    publish('node.recovered', { node: 'n1' });
  };
  return { clock, world, member, publish, commands, recoverBehindOthers };
}

test('a timer fires on time, with no input', async () => {
  const { clock, commands } = await inGrace();
  await clock.run(58_000);
  expect(commands).toEqual([]);
  await clock.run(1500);
  expect(commands).toMatchObject([{ type: 'move', data: { from: 'n1' } }]);
});

test('a worker that takes over applies the backlog before any timer', async () => {
  const { clock, world, member, commands, recoverBehindOthers } = await inGrace();
  member.stop.abort();
  await clock.run(1000);
  recoverBehindOthers();
  await clock.run(120_000);
  world.start();
  await clock.run(10_000);
  expect(world.receipts.at(-1).status).toBe('accepted');
  expect(commands).toEqual([]);
});

test('so does one that was paused', async () => {
  const { clock, world, commands, recoverBehindOthers } = await inGrace();
  clock.jump(120_000);
  recoverBehindOthers();
  await clock.run(10_000);
  expect(world.receipts.at(-1).status).toBe('accepted');
  expect(commands).toEqual([]);
});

test("a large deploy does not hold up another cluster's", async () => {
  const { clock, publish, commands } = await inGrace();
  publish('deploy.requested', { workload: 'large', replicas: 5000 });
  publish('node.joined', { node: 'n1', capacity: {} }, 'b');
  publish('deploy.requested', { workload: 'small' }, 'b');
  await clock.run(10_000);
  expect(commands).toHaveLength(5001);
  expect(commands.findIndex(({ subject }) => subject === 'b')).toBeLessThan(2500);
});

test('stopping finishes the batch: what was taken is written, answered and relayed', async () => {
  const { clock, world, member, publish, commands } = await inGrace();
  for (let i = 0; i < 2000; i++) publish('deploy.requested', { workload: `w${i}` });
  await clock.run(100);
  member.stop.abort();
  await clock.run(5000);
  await member.service.done;
  const entries = world.lines()[0].map((line) => JSON.parse(line));
  expect(world.receipts).toHaveLength(entries.filter(({ origin }) => origin).length);
  expect(commands).toHaveLength(entries.flatMap(({ steps = [] }) => steps.filter(({ sequence }) => sequence)).length);
  expect(commands.length).toBeGreaterThan(0);
  expect(world.partitions[0].place).toBe(world.partitions[0].records.length);
});

test('a damaged ledger stops the process, and is not written to', async () => {
  const { clock, world, member } = await inGrace();
  member.stop.abort();
  await clock.run(1000);
  const [{ records, snapshots }] = world.partitions;
  snapshots.clear();
  records.splice(3, 1);
  const lines = world.lines();
  world.start();
  await clock.run(120_000);
  expect(world.fatal).toMatchObject([{ message: expect.stringMatching(/position 4 of cluster "a".*allot verify/) }]);
  expect(world.lines()).toEqual(lines);
});
