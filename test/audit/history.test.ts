import { expect, test } from 'vitest';
import { locate, tellHistory } from '../../src/audit/history/history.ts';
import { scanTrails } from '../../src/audit/history/scan.ts';
import { Cluster } from '../../src/cluster/cluster.ts';
import { evolve } from '../../src/cluster/evolve.ts';
import { openProjection } from '../../src/projector/open.ts';
import { Author, randomHistory, scratchDirectory } from '../projector/histories.ts';
import { randomEntries, story, storyEntries, streamOf } from './ledgers.ts';

function told(entries, { at = entries.length, ...request } = {}, trailsOf = undefined) {
  const state = new Cluster('default');
  for (const sealed of entries)
    if (sealed.entry.cluster === 'default' && sealed.entry.position <= at) evolve(state, sealed);
  return tellHistory(locate(state, request), request, trailsOf ?? ((all) => scanTrails(() => streamOf(entries), all)));
}

async function paged(entries, request, trailsOf = undefined) {
  const { items, before } = await told(entries, request, trailsOf);
  return before === undefined ? items : [...(await paged(entries, { ...request, before }, trailsOf)), ...items];
}

const entries = storyEntries();
const moving = entries.find(({ entry }) => entry.steps?.some(({ type }) => type === 'move')).entry;
const move = moving.steps.find(({ type }) => type === 'move');

test("a replica's story has the event at the root, its sender, why the node won, and the answer", async () => {
  const { items, subject } = await told(entries, { name: `web/${move.data.index}` });
  expect(subject).toEqual({ kind: 'replica', name: move.data.replica });
  expect(items.find(({ id }) => id === move.id).details).toEqual([
    expect.stringMatching(/^because of position \d+: node n1 fails, from monitor as "test"$/),
    expect.stringMatching(new RegExp(`^${move.data.to} won: .*% full$`)),
    `command ${move.id} succeeded after 1s, at position ${moving.position + 1}, said executor as "test"`,
  ]);
});

test('it tells only what was known at the position', async () => {
  const { items } = await told(entries, { name: move.data.replica, at: moving.position });
  expect(items.at(-1)).toMatchObject({ id: move.id, state: 'open' });
  expect(items.at(-1).closed).toBeUndefined();
});

test('a cause from before the page comes with it', async () => {
  const { items, causes } = await told(entries, { name: move.data.replica, at: moving.position, limit: 1 });
  expect([items.map(({ type }) => type), causes.map(({ type }) => type)]).toEqual([['move'], ['node.failed']]);
});

test('what is gone still has its story, to its end', async () => {
  const author = story();
  author.send('undeploy.requested', { workload: 'web' });
  author.settle();
  const { subject, items } = await told(author.worker.drain(), { name: 'web' });
  expect([subject.kind, items.at(-1).type, items.at(-1).state]).toEqual(['workload', 'stop', 'succeeded']);
});

test('an index that no replica has now stands for the one that had it last', async () => {
  const replaced = entries
    .flatMap(({ entry }) => entry.steps ?? [])
    .find(({ type, data }) => type === 'stop' && data.workload === 'db');
  const { subject, items } = await told(entries, { name: `db/${replaced.data.index}` });
  expect([subject, items.at(-1).id]).toEqual([{ kind: 'replica', name: replaced.data.replica }, replaced.id]);
  expect((await told(entries, { name: replaced.data.replica, before: 2 })).items).toEqual([]);
});

test('an unknown name is told what exists, and an ambiguous one is not guessed at', async () => {
  await expect(told(entries, { name: 'wbe' })).rejects.toThrow('did you mean "web"?');
  await expect(told(entries, { name: 'web/7' })).rejects.toThrow(/unknown replica "web\/7"; did you mean "web\/\d"/);
  const author = story();
  author.send('deploy.requested', { workload: 'n2' });
  const both = author.worker.drain();
  expect(() => told(both, { name: 'n2' })).toThrow('names a workload and a node');
  expect((await told(both, { name: 'n2', kind: 'node' })).items[0].type).toBe('node.joined');
});

test.each([1, 2, 3])('paging through random history %i misses and repeats nothing', async (seed) => {
  const random = randomEntries(seed, 60);
  for (const name of [undefined, 'w4', 'n1']) {
    const whole = await told(random, { name, limit: 10_000 }).catch(() => undefined);
    if (!whole) continue;
    const own = (items) => items.filter(({ kind }) => name === undefined || kind !== 'event');
    expect(own(await paged(random, { name, limit: 7 }))).toEqual(own(whole.items));
  }
});

test('the projection tells the same stories as the ledger, page by page', async () => {
  const author = await Author.open();
  randomHistory(author, 4)(150);
  await author.commit();
  const projection = await openProjection({ ledger: author.ledger, store: { directory: scratchDirectory() } });
  const following = projection.follow(() => {});
  await expect.poll(async () => (await projection.query('select 1')).behind, { timeout: 60_000 }).toBeUndefined();
  const live = (subjects) => Promise.all(subjects.map((subject) => projection.history(subject)));
  const steps = author.entries.flatMap(({ entry }) => (entry.cluster === 'default' && entry.steps) || []);
  const names = new Set(steps.flatMap(({ data }) => [data.workload, data.node, data.replica]));
  expect(names.size).toBeGreaterThan(15);
  for (const name of [...names].slice(0, 14)) {
    for (const request of [
      { name, limit: 1000 },
      { name, limit: 12 },
    ]) {
      expect(await paged(author.entries, request, live), name).toEqual(await paged(author.entries, request));
    }
  }
  await projection.close();
  await following;
});
