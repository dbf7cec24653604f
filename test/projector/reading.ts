// The views, the manual's examples and `history`, on one story.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Author } from './histories.ts';
import { empty, project } from './rig.ts';

const MANUAL = readFileSync('docs/sql.md', 'utf8');
const HOUR = 3_600_000;

/** Node a1 fails in the fourth hour. Then a drain sticks, a workload finds no room, and a start is not answered. */
async function story(store) {
  await empty(store);
  const author = await Author.open();
  const began = Math.floor(Date.now() / HOUR - 12) * HOUR;
  author.now = began;
  for (const node of ['a1', 'b1']) author.send('node.joined', { node, zone: node[0], capacity: { cpu: 4 } });
  author.send('deploy.requested', { workload: 'web', replicas: 2, resources: { cpu: 1 } });
  author.settle();
  author.send('node.joined', { node: 'a2', zone: 'a', capacity: { cpu: 4 } });
  author.now = began + 4 * HOUR;
  author.send('node.failed', { node: 'a1' }, { actor: 'monitor' });
  author.settle();
  const pinned = (node) => [{ match: { node } }];
  author.send('deploy.requested', { workload: 'db', replicas: 1, stateful: true, require: pinned('b1') });
  author.settle();
  author.send('drain.requested', { node: 'b1' });
  author.send('deploy.requested', { workload: 'huge', replicas: 2, resources: { cpu: 16 } });
  author.settle();
  author.send('node.failed', { node: 'nowhere' }, { actor: 'monitor' });
  author.send('deploy.requested', { workload: 'slow' });
  author.decide();
  await author.commit();
  return { author, began, projection: project(store, author.ledger) };
}

const like = (fields) => expect.objectContaining(fields);

const ANSWERS = {
  'What was on this node at 03:00?': [{ workload: 'web', index: 0, role: 'standby', state: 'ready' }],
  'What survives if this zone goes?': [
    { workload: 'web', ready: 2, survive: 0 },
    { workload: 'db', ready: 1, survive: 1 },
  ],
  'What waits, and why?': [
    like({ workload: 'huge', missing: 2, reason: 'no-room', refusals: { down: 1, cordoned: 1, cpu: 1 } }),
  ],
  'Which drains are stuck?': [{ node: 'b1', workload: 'db', reason: 'no-room' }],
  'How much room is missing?': [{ replicas: 3, cpu_cores: 32, largest_cpu_cores: 16 }],
  'Which commands are overdue?': [like({ type: 'start', workload: 'slow', node: 'a2' })],
  'What causes churn?': expect.arrayContaining([
    { reason: 'node-failed', commands: 1, mean_seconds: 1 },
    { reason: 'drain', commands: 1, mean_seconds: 1 },
  ]),
  "Who caused this workload's moves?": [
    like({ from_node: 'a1', to_node: 'a2', cause: 'node.failed', actor: 'monitor' }),
    like({ from_node: 'b1', to_node: 'a2', cause: 'drain.requested', actor: null }),
  ],
  'Can the rows be trusted?': [{ fresh: true }],
};

export function readingTests(storeOf) {
  test("the manual's examples give the right answers, and it lists every view", async () => {
    const { projection, began } = await story(storeOf());
    const examples = [...MANUAL.matchAll(/### (.*)\n\n```sql\n([^`]*)```/g)];
    expect(examples.map(([, question]) => question)).toEqual(Object.keys(ANSWERS));
    for (const [, question, query] of examples) {
      const dated = query.replace('2030-01-01 03:00Z', new Date(began + 3 * HOUR).toISOString());
      await expect.poll(() => projection.rows(dated), { message: question, timeout: 5000 }).toEqual(ANSWERS[question]);
    }
    const listed = [...MANUAL.split('| Function')[0].matchAll(/^\| `(\w+)` +\|/gm)].map(([, view]) => view);
    const views = await projection.rows('select distinct view from columns');
    expect(listed.sort()).toEqual(views.map(({ view }) => view).sort());
  });

  test('the views add up', async () => {
    const { projection, author } = await story(storeOf());
    const { rows } = projection;
    expect(await rows('select node, zone, state, replicas, cpu_used_cores from nodes order by 1')).toEqual([
      { node: 'a1', zone: 'a', state: 'down', replicas: 1, cpu_used_cores: 1 },
      { node: 'a2', zone: 'a', state: 'up', replicas: 3, cpu_used_cores: 2 },
      { node: 'b1', zone: 'b', state: 'draining', replicas: 1, cpu_used_cores: 0 },
    ]);
    expect(await rows(`select * from zone_usage where zone = 'a'`)).toEqual([
      like({ lost: false, nodes: 2, nodes_down: 1, replicas: 4, cpu_capacity_cores: 4, cpu_used_cores: 2 }),
    ]);
    expect(
      (await projection.query('select workload, replicas, ready, missing from workloads order by 1')).rows,
    ).toEqual([
      ['db', 1, 1, 0],
      ['huge', 2, 0, 2],
      ['slow', 1, 0, 0],
      ['web', 2, 2, 0],
    ]);
    expect(await rows(`select state from node_history where node = 'a1' order by position`)).toEqual([
      { state: 'up' },
      { state: 'down' },
    ]);
    expect(await rows('select type, reason, actor from rejected_events')).toEqual([
      { type: 'node.failed', reason: 'impossible', actor: 'monitor' },
    ]);
    const { sequence } = author.cluster();
    expect(await rows('select sum(commands) from decisions')).toEqual([{ sum: sequence }]);
    expect(await rows('select count(*) from commands')).toEqual([{ count: sequence }]);
  });

  test('a node that could not promote its standby is a reserve breach', async () => {
    const [store, author] = [storeOf(), await Author.open()];
    await empty(store);
    author.send('node.joined', { node: 'big', capacity: { memory: '8Gi' } });
    author.send('node.joined', { node: 'small', capacity: { memory: '1Gi' } });
    const vm = { workload: 'vm', replicas: 2, stateful: true, primaries: 1, primaryResources: { memory: '2Gi' } };
    author.send('deploy.requested', vm);
    author.send('replica.observed', { workload: 'vm', node: 'big', role: 'primary' });
    author.send('replica.observed', { workload: 'vm', node: 'small' });
    await author.commit();
    expect(await project(store, author.ledger).rows('select node, reserve from reserve_breaches')).toEqual([
      { node: 'small', reserve: { memory: 2 ** 31 } },
    ]);
  });

  test("history gives a replica's commands with their root events, senders and answers", async () => {
    const { projection, author } = await story(storeOf());
    const [{ replica }] = await projection.rows(`select replica from commands where from_node = 'a1'`);
    const trail = await projection.history({ cluster: 'default', replica });
    expect(trail.commands.map(({ command, state }) => [command.type, state])).toEqual([
      ['start', 'succeeded'],
      ['move', 'succeeded'],
    ]);
    expect(trail.events.map(({ event, actor }) => [event.type, actor])).toEqual([
      ['deploy.requested', undefined],
      ['command.succeeded', 'executor'],
      ['node.failed', 'monitor'],
      ['command.succeeded', 'executor'],
    ]);
    const entryAt = ({ position }) => JSON.parse(author.entries[position - 1].line);
    for (const item of trail.events) expect(entryAt(item)).toMatchObject(JSON.parse(JSON.stringify(item)));
    for (const item of trail.commands) expect(entryAt(item).steps).toContainEqual(item.command);
    const [start, move] = trail.commands;
    expect(await projection.history({ cluster: 'default', replica, limit: 1 })).toMatchObject({
      commands: [move],
      truncated: true,
    });
    expect((await projection.history({ cluster: 'default', replica, until: move.position - 1 })).commands).toEqual([
      start,
    ]);
    expect((await projection.history({ cluster: 'default', node: 'a1' })).commands).toEqual([start, move]);
    const whole = await projection.history({ cluster: 'default' });
    expect(whole.rejections).toEqual([like({ reason: 'impossible', actor: 'monitor' })]);
    expect(whole.notices.map(({ notice }) => notice.type)).toContain('workload.waiting');
  });
}
