import { expect, test } from 'vitest';
import { replay } from '../../src/audit/replay/replay.ts';
import { Author } from '../projector/histories.ts';
import { pass, randomEntries, storyEntries, streamOf } from './ledgers.ts';

const replayed = (entries, options) => replay(streamOf(entries), { policy: {}, limit: 100, ...options });
const told = ({ differences }) => differences.first.map(({ only, type, data }) => `${only} ${type} ${data.reason}`);

function twoNodes() {
  const author = new Author();
  for (const i of [1, 2]) author.send('node.joined', { node: `n${i}`, index: 2 - i, capacity: { cpu: 8 } });
  return author;
}

test.each([1, 2, 3, 4, 5, 6])('nothing differs under the recorded policy, in random history %i', async (seed) => {
  const entries = randomEntries(seed);
  const outcomes = await replayed(entries);
  expect(outcomes).toMatchObject([0, 1].map(() => ({ same: true, assumed: 0 })));
  const counts = outcomes.flatMap(({ commands }) => commands);
  expect(counts.length).toBeGreaterThan(3);
  expect(counts.map(({ replayed }) => replayed)).toEqual(counts.map(({ recorded }) => recorded));
});

test('a grace longer than the outage saves every command that it caused, and replicas wait instead', async () => {
  const [outcome] = await replayed(storyEntries(), { policy: { statelessGrace: '1h', statefulGrace: '1h' } });
  expect(told(outcome)).toContain('recorded move node-failed');
  expect(outcome.differences.first.filter(({ only }) => only === 'replayed')).toEqual([]);
  expect(outcome.commands.filter(({ replayed }) => replayed > 0)).toMatchObject([{ type: 'start', replayed: 5 }]);
  expect(outcome.missingMs.replayed).toBe(2 * 601_000);
  expect(outcome.missingMs.recorded).toBe(300_000);
});

test('a timer fires where the recorded worker had none, and its command is taken to succeed', async () => {
  const author = twoNodes();
  author.send('policy.changed', { statefulGrace: '1h' });
  author.send('node.joined', { node: 'n3', capacity: { cpu: 8 } });
  author.send('deploy.requested', { workload: 'db', replicas: 2, stateful: true });
  author.settle();
  const failedAt = author.now;
  author.send('node.failed', { node: 'n1' });
  author.settle();
  pass(author, 90_000);
  author.send('node.cordoned', { node: 'n2' });

  const policy = { statefulGrace: '1m' };
  const [outcome] = await replayed(author.worker.drain(), { policy });
  expect(outcome).toMatchObject({
    differences: { first: [{ only: 'replayed', type: 'start', time: new Date(failedAt + 60_000).toISOString() }] },
    placements: { first: [{ workload: 'db', recorded: [{ node: 'n1' }], replayed: [{ node: 'n3' }] }] },
    assumed: 1,
  });
});

test('an event about a replica follows it to wherever the replay put it', async () => {
  const author = twoNodes();
  author.send('deploy.requested', { workload: 'job', once: true, resources: { cpu: 1 } });
  author.settle();
  pass(author, 5000);
  author.send('replica.completed', { workload: 'job', node: 'n1' });
  author.settle();
  const [outcome] = await replayed(author.worker.drain(), { policy: { firstFit: 1 } });
  expect(outcome.differences.first.map(({ only, data }) => [only, data.node]).sort()).toEqual([
    ['recorded', 'n1'],
    ['replayed', 'n2'],
  ]);
  expect([outcome.rejected.count, outcome.placements.count]).toEqual([0, 0]);
});

test('an event that would have been impossible is listed', async () => {
  const author = twoNodes();
  author.send('deploy.requested', { workload: 'web', resources: { cpu: 1 } });
  author.settle();
  const { position } = author.send('node.removed', { node: 'n2' });
  const [{ rejected }] = await replayed(author.worker.drain(), { policy: { firstFit: 1 } });
  expect(rejected.first).toEqual([{ position, type: 'node.removed', message: expect.stringContaining('holds') }]);
});

test('the history before `since` stands, with the commands that were open', async () => {
  const entries = storyEntries();
  const { position } = entries.find(({ entry }) => entry.kind === 'decision').entry;
  const [outcome] = await replayed(entries, { policy: { frozen: true }, since: { position } });
  expect(outcome).toMatchObject({ from: position, assumed: 0 });
  expect(told(outcome).filter((line) => line.startsWith('replayed') || line === 'recorded start missing')).toEqual([]);
  await expect(replayed(entries, { since: { position: 999 } })).rejects.toThrow(`to position ${entries.length}`);
});
