import { describe, expect, test } from 'vitest';
import { deploy, event, later, node, nodes, on, play, policy } from '../support/play.ts';
import { about, cores, store, story } from './story.ts';

const labelled = (name, labels) => node(name, { labels });
const countsBy = (commands, key) =>
  commands.reduce((counts, { data }) => Object.assign(counts, { [key(data)]: (counts[key(data)] ?? 0) + 1 }), {});

describe('choice', () => {
  story(
    'an unused node comes first, then the emptier zone',
    [nodes('a', 3, { zone: 'a' }), node('b1', { zone: 'b' }), deploy('web', { replicas: 5 })],
    ['start web a1', 'start web b1', 'start web a2', 'start web a3', 'start web b1'],
  );

  story(
    'load is the largest used share, not a count of replicas',
    [
      nodes('n', 2),
      deploy('fat', { resources: { memory: '24Gi' } }),
      on('fat', 'n1'),
      deploy('thin', { replicas: 3, spread: [] }),
      on('thin', 'n2', 'n2', 'n2'),
      deploy('new'),
    ],
    ['start new n2'],
  );

  story(
    'a further label ranks after those before it',
    [
      labelled('n1', { rack: 'x' }),
      labelled('n2', { rack: 'x' }),
      labelled('n3', { rack: 'y' }),
      deploy('web', { replicas: 2, spread: ['rack'] }),
    ],
    ['start web n1', 'start web n3'],
  );

  story(
    'the last preference is given up first, and the decision says so',
    [
      labelled('n1', { near: 1 }),
      labelled('n2', { fast: 1 }),
      deploy('web', { prefer: [{ match: { fast: 1 } }, { match: { near: 1 } }] }),
    ],
    ['start web n2'],
    { check: ({ commands }) => expect(commands[0].why.gaveUp).toEqual([1]) },
  );

  story(
    'quantities add up exactly',
    [node('n1', cores('300m')), deploy('web', { replicas: 4, resources: { cpu: 0.1 } })],
    Array(3).fill('start web n1'),
    {
      check: ({ notices }) =>
        expect(notices('waiting')).toEqual([{ workload: 'web', missing: 1, reason: 'no-room', refusals: { cpu: 1 } }]),
    },
  );

  story(
    'overcommit makes room at once',
    [node('n1', cores(1)), deploy('web', { replicas: 2 }), later('1m'), policy({ overcommit: { cpu: 2 } })],
    ['start web n1', '1m start web n1'],
  );

  test.each(['singly', 'in one batch'])(
    'first fit leaves the same gap in unequal zones, with workloads arriving %s',
    (how) => {
      const zone = (name, count) =>
        Array.from({ length: count }, (_, i) => node(`${name}${i}`, cores(50, { zone: name, index: i * i })));
      const apps = Array.from({ length: 300 }, (_, i) => [deploy(`app${i}`), how === 'singly' ? later('1s') : []]);
      const loads = countsBy(
        play([policy({ firstFit: 0.5 }), zone('a', 8), zone('b', 4), apps]).commands,
        (data) => data.node,
      );
      for (const [first, last] of [
        ['a0', 'a7'],
        ['b0', 'b3'],
      ]) {
        expect(Math.abs(loads[first] - loads[last] - 25)).toBeLessThanOrEqual(2);
        expect(Math.abs(loads[first] + loads[last] - 50)).toBeLessThanOrEqual(2);
      }
    },
  );

  test('a workload with many more replicas than nodes is dealt evenly, in bounded decisions', () => {
    const { commands, ledger } = play([nodes('n', 50, cores(100)), deploy('web', { replicas: 2500 })]);
    expect(new Set(Object.values(countsBy(commands, (data) => data.node)))).toEqual(new Set([50]));
    expect(ledger.flatMap(({ entry }) => entry.steps?.length ?? [])).toEqual([1000, 1000, 500]);
  });

  test('a large payload shortens a decision, so that its entry stays under a megabyte', () => {
    const { commands, ledger } = play([
      node('n1', cores(100)),
      deploy('web', { replicas: 40, payload: 'x'.repeat(60_000) }),
    ]);
    expect(commands).toHaveLength(40);
    expect(Math.max(...ledger.map(({ line }) => line.length))).toBeLessThan(900_000);
  });
});

describe('order', () => {
  story(
    'priority, then every first replica, then the larger',
    [
      node('n1', cores(7)),
      deploy('a', { replicas: 2 }),
      deploy('b', { replicas: 2, resources: { cpu: 2 } }),
      deploy('c', { replicas: 2, priority: 1 }),
    ],
    ['start c n1', 'start c n1', 'start b n1', 'start a n1', 'start b n1'],
  );

  story(
    '`after` waits for a ready replica',
    [node('n1'), deploy('api', { after: ['db'] }), deploy('db')],
    ['start db n1', '3m start api n1'],
    {
      takes: { start: '3m' },
      check: ({ notices }) => expect(notices('waiting')[0].reason).toBe('dependency'),
    },
  );

  story(
    'an atomic workload waits until all of it fits',
    [node('n1', cores(1)), deploy('job', { replicas: 2, atomic: true }), later('1m'), node('n2')],
    ['1m start job n1', '1m start job n2'],
  );

  story(
    'each waiting replica is given up after its own wait',
    [
      node('n1', cores(0)),
      deploy('job', { once: true, giveUpAfter: '10m' }),
      later('4m'),
      deploy('job', { replicas: 3, once: true, giveUpAfter: '10m' }),
    ],
    [],
    {
      check: ({ steps }) =>
        expect(
          steps
            .filter(({ type }) => type === 'workload.abandoned')
            .map(({ after, data }) => [after / 60_000, data.missing]),
        ).toEqual([
          [10, 1],
          [14, 2],
        ]),
    },
  );

  story(
    'a task runs again only under a new revision',
    [
      node('n1'),
      deploy('job', { once: true }),
      later('1m'),
      event('replica.completed', { workload: 'job', node: 'n1' }),
      deploy('job', { once: true }),
      later('1m'),
      deploy('job', { once: true, revision: 2 }),
    ],
    ['start job n1', '2m start job n1'],
  );
});

describe('rules', () => {
  const racks = [
    labelled('x1', { rack: 'x', age: 1 }),
    labelled('x2', { rack: 'x', age: 7 }),
    labelled('y1', { rack: 'y' }),
  ];
  test.each([
    [{ match: { age: { gte: 2 } } }, ['x2', 'x2', 'x2']],
    [{ match: [{ node: 'x1' }, { age: { exists: false } }] }, ['x1', 'y1', 'y1']],
    [{ avoid: { rack: ['x', 'z'] } }, ['y1', 'y1', 'y1']],
    [{ with: 'db' }, ['x1', 'x1', 'x1']],
    [{ with: { kind: 'store' }, per: 'rack' }, ['x1', 'x2', 'x2']],
    [{ apart: 'db' }, ['x2', 'x2', 'y1']],
    [{ apart: 'db', per: 'rack' }, ['y1', 'y1', 'y1']],
    [{ limit: 1, per: 'rack' }, ['x2', 'y1']],
    [{ spread: 'rack' }, ['x1', 'x2', 'y1']],
    [{ together: 'rack' }, ['x1', 'x2', 'x2']],
  ])('%j puts three replicas on %j', (rule, expected) => {
    const { commands } = play([
      racks,
      deploy('db', { labels: { kind: 'store' } }),
      on('db', 'x1'),
      deploy('web', { replicas: 3, require: [rule] }),
    ]);
    expect(commands.map(({ data }) => data.node).sort()).toEqual(expected);
  });

  story(
    'a workload avoids the nodes to which its follower could not come',
    [
      node('n1'),
      labelled('n2', { gpu: 1 }),
      deploy('cache'),
      deploy('model', { require: [{ with: 'cache' }, { match: { gpu: 1 } }] }),
    ],
    ['start cache n2', 'start model n2'],
  );

  story(
    'the first of replicas that must be together picks a domain for all',
    [
      labelled('a1', { rack: 'a' }),
      nodes('b', 2, { labels: { rack: 'b' } }),
      store('db', { replicas: 2, require: [{ together: 'rack' }] }),
    ],
    ['start db b1', 'start db b2'],
  );

  story(
    'only as many leave as a new limit takes, the highest index first',
    [racks, deploy('web', { replicas: 2, spread: [], require: [{ limit: 1, per: 'rack' }] }), on('web', 'x1', 'x2')],
    ['move web x2>y1 (breaks-rule)'],
  );

  story(
    'a required spread is mended when a domain appears',
    [
      racks.slice(0, 2),
      deploy('web', { replicas: 2, spread: [], require: [{ spread: 'rack' }] }),
      on('web', 'x1', 'x2'),
      later('1m'),
      racks[2],
    ],
    ['1m move web x2>y1 (breaks-rule)'],
  );

  story(
    'an evicted replica is stopped if it has nowhere to go',
    [node('n1'), deploy('web', { require: [{ match: { os: 'bsd' }, evict: true }] }), on('web', 'n1')],
    ['stop web n1 (breaks-rule)'],
  );

  story(
    'a score moves a replica only above its stickiness, and only to a settled node',
    [
      node('n1'),
      labelled('n2', { fast: 1 }),
      [4, 5].map((stickiness) => [
        deploy(`w${stickiness}`, { stickiness, scores: [{ match: { fast: 1 }, weight: 5 }] }),
        on(`w${stickiness}`, 'n1'),
      ]),
    ],
    ['5m move w4 n1>n2 (score)'],
  );

  story(
    '"all" follows the nodes',
    [
      node('n1'),
      deploy('agent', { replicas: 'all' }),
      later('1m'),
      node('n2'),
      about('drain.requested', 'n1'),
      later('1m'),
      about('node.failed', 'n2'),
    ],
    ['start agent n1', '1m stop agent n1 (drain)', '1m start agent n2'],
  );
});

describe('no room', () => {
  story(
    'room is made by moving, and is held meanwhile',
    [
      node('n1', cores(3)),
      node('n2', cores(2)),
      deploy('small', { resources: { cpu: 2 } }),
      on('small', 'n1'),
      deploy('big', { resources: { cpu: 3 } }),
      later('1m'),
      deploy('thief'),
    ],
    ['move small n1>n2 (make-room)', '2m start big n1'],
    { takes: { move: '2m' } },
  );

  story(
    'the fewest replicas of lower priority are preempted',
    [
      nodes('n', 2, cores(2)),
      deploy('bits', { replicas: 2, spread: [] }),
      on('bits', 'n1', 'n1'),
      deploy('lump', { resources: { cpu: 2 } }),
      on('lump', 'n2'),
      deploy('vip', { priority: 1, resources: { cpu: 2 } }),
    ],
    ['stop lump n2 (preempted)', 'start vip n2'],
  );

  story(
    'a replica that a required `apart` puts in the way is preempted',
    [node('n1'), deploy('noise'), on('noise', 'n1'), deploy('vip', { priority: 1, require: [{ apart: 'noise' }] })],
    ['stop noise n1 (preempted)', 'start vip n1'],
  );

  const gang = (replicas) => [
    nodes('n', 2, cores(1)),
    deploy('low', { replicas: 2 }),
    on('low', 'n1', 'n2'),
    deploy('gang', { replicas, atomic: true, priority: 1 }),
  ];
  story('an atomic workload preempts for all of it', gang(2), [
    'stop low n1 (preempted)',
    'stop low n2 (preempted)',
    'start gang n1',
    'start gang n2',
  ]);
  story('or for none', gang(3), []);

  story(
    'data is never preempted',
    [node('n1', cores(1)), store('db'), on('db', 'n1'), deploy('vip', { priority: 9 })],
    [],
  );

  story(
    'a spare is kept from growth, and given to a repair',
    [
      policy({ spares: 1 }),
      node('n1', cores(1)),
      node('n2', cores(2)),
      deploy('web', { replicas: 2 }),
      later('1m'),
      deploy('web'),
      about('node.failed', 'n1'),
    ],
    ['start web n1', '1m move web n1>n2 (node-failed)'],
    { check: ({ notices }) => expect(notices('waiting')[0].refusals).toEqual({ cpu: 1, spare: 1 }) },
  );

  story(
    'a deficit is ordered once, under the lowest unused indexes',
    [
      policy({ provision: true }),
      node('n1', { index: 1 }),
      store('db', { replicas: 3 }),
      later('1h'),
      store('db', { replicas: 3 }),
    ],
    ['start db n1', 'provision db (deficit)'],
    { check: ({ commands }) => expect(commands[1].data).toMatchObject({ count: 2, indexes: [0, 2] }) },
  );
});
