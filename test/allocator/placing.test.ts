import { describe, expect, test } from 'vitest';
import { deploy, event, later, node, nodes, on, play, policy } from '../support/play.ts';
import { cores, story } from './story.ts';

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
