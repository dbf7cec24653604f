import { describe, expect } from 'vitest';
import { deploy, event, later, node, nodes, on, policy } from '../support/play.ts';
import { about, cores, store, story } from './story.ts';

const drain = (name, how) => about('drain.requested', name, how);
const replaced = (from, to, reason) => [
  `start db ${to} (${reason})`,
  `retire db ${from} (${reason})`,
  `stop db ${from} (${reason})`,
];
const single = [nodes('n', 2), store('db'), on('db', 'n1')];

describe('reasons', () => {
  story(
    'below-real-limits',
    [single, policy({ minResources: { cpu: 1 } }), node('n1', { overhead: { cpu: '1m' } })],
    replaced('n1', 'n2', 'below-real-limits'),
  );
  story('shares-node', [single, store('db', { replicas: 2 }), on('db', 'n1')], replaced('n1', 'n2', 'shares-node'));
  story(
    'wrong-size',
    [single, node('n1', cores(1)), store('db', { resources: { cpu: 2 } }), drain('n1')],
    replaced('n1', 'n2', 'wrong-size'),
  );
  story('node-upgrade', [single, drain('n1', { upgrade: true })], replaced('n1', 'n2', 'node-upgrade'));
  story(
    'drain',
    [single, drain('n1'), event('move.requested', { workload: 'db', node: 'n1' })],
    replaced('n1', 'n2', 'drain'),
  );
  story(
    'requested',
    [single, node('n3'), event('move.requested', { workload: 'db', node: 'n1', to: 'n3' })],
    replaced('n1', 'n3', 'requested'),
  );
  story('soft-drain', [single, drain('n1', { soft: true })], replaced('n1', 'n2', 'soft-drain'));
  story(
    'exclusivity',
    [single, deploy('web'), on('web', 'n1'), store('db', { exclusive: true })],
    replaced('n1', 'n2', 'exclusivity'),
  );
  story(
    'breaks-rule',
    [single, store('db', { require: [{ avoid: { node: 'n1' } }] })],
    replaced('n1', 'n2', 'breaks-rule'),
  );
  story(
    'spare',
    [single, store('big', { resources: { cpu: 4 } }), on('big', 'n2'), policy({ spares: 1 })],
    replaced('n1', 'n2', 'spare'),
  );
  story('surplus', [single, on('db', 'n2')], ['retire db n2 (surplus)', 'stop db n2 (surplus)']);
  story(
    'a soft drain stays where every other node is worse',
    [single, store('db', { prefer: [{ match: { node: 'n1' } }] }), drain('n1', { soft: true })],
    [],
  );
});

describe('make before break', () => {
  story(
    'each step waits for the answer to the last',
    [single, drain('n1')],
    ['start db n2 (drain)', '1m retire db n1 (drain)', '3m stop db n1 (drain)'],
    {
      takes: { start: '1m', retire: '2m' },
      check: ({ commands }) => expect(new Set(commands.map(({ causes }) => `${causes}`)).size).toBe(1),
    },
  );

  story(
    'as many are replaced as fit, and the rest are reported at once',
    [
      nodes('n', 3),
      store('db', { replicas: 2, maxDisrupted: 2 }),
      on('db', 'n1', 'n2'),
      drain('n1'),
      drain('n2'),
      later('30d'),
      policy({}),
    ],
    replaced('n2', 'n3', 'drain'),
    {
      check: ({ notices }) =>
        expect(notices('blocked')).toEqual([
          { workload: 'db', blocked: 1, reason: 'no-room', refusals: { cordoned: 2, 'shares-node': 1 } },
        ]),
    },
  );

  story(
    'a drain that is called off keeps the old replica',
    [single, drain('n1'), later('10s'), about('node.uncordoned', 'n1')],
    ['start db n2 (drain)', '1m retire db n2 (surplus)', '1m stop db n2 (surplus)'],
    { takes: { start: '1m' } },
  );

  story(
    'a retiring replica is taken back before a new one starts',
    [single, node('n3'), on('db', 'n2'), later('1m'), store('db', { replicas: 2 })],
    ['retire db n2 (surplus)', '1m unretire db n2'],
    { takes: { retire: '1h' } },
  );

  story(
    'scaling down keeps the best spread',
    [
      nodes('a', 2, { zone: 'a' }),
      node('b1', { zone: 'b' }),
      deploy('web', { replicas: 2 }),
      on('web', 'a1', 'a2', 'b1'),
    ],
    ['stop web a2 (surplus)'],
  );

  story(
    'a forced drain stops only what has no data',
    [node('n1'), store('db'), on('db', 'n1'), deploy('web'), on('web', 'n1'), drain('n1', { force: true })],
    ['stop web n1 (drain)'],
  );
});

describe('changes in place', () => {
  const four = (spec) => [
    nodes('n', 6),
    store('db', { replicas: 4 }),
    on('db', 'n1', 'n2', 'n3', 'n4'),
    store('db', { replicas: 4, ...spec }),
  ];
  const updates = (reason, ...times) => times.map((time, i) => `${time}update db n${i + 1} (${reason})`);

  story(
    'a revision rolls within `maxDisrupted`',
    four({ revision: 2, maxDisrupted: 2 }),
    updates('revision', '', '', '1m ', '1m '),
    { takes: { update: '1m' } },
  );
  story(
    'and within `maxMoves`',
    [policy({ maxMoves: 1 }), four({ resources: { cpu: 2 }, maxDisrupted: 4 })],
    updates('resize', '', '1m ', '2m ', '3m '),
    { takes: { update: '1m' } },
  );
  story(
    'a frozen workload keeps its request for later',
    [four({ revision: 2, frozen: true }), later('1h'), store('db', { replicas: 4, revision: 2 })],
    updates('revision', '1h ', '1h ', '1h ', '1h '),
  );

  story(
    'data that changes its count and its size at once is copied, not resized',
    [nodes('n', 3), store('db', { replicas: 2 }), on('db', 'n1', 'n2'), store('db', { resources: { cpu: 2 } })],
    ['retire db n2 (wrong-size)', 'stop db n2 (wrong-size)', ...replaced('n1', 'n2', 'wrong-size')],
  );

  story(
    'merging groups regroups in place',
    [nodes('n', 2), store('db', { replicas: 2, groups: 2 }), on('db', 'n1', 'n2'), store('db', { replicas: 2 })],
    ['update db n2 (regroup)'],
  );

  story(
    'splitting a group builds the new one first',
    [nodes('n', 3), store('db', { replicas: 2 }), on('db', 'n1', 'n2'), store('db', { replicas: 2, groups: 2 })],
    ['start db n3', '1m retire db n2 (surplus)', '1m stop db n2 (surplus)'],
    { takes: { start: '1m' }, check: ({ commands }) => expect(commands[0].data.group).toBe(1) },
  );

  story('a request that makes no sense leaves the workload alone', four({ groups: 3 }), [], {
    rejects: 1,
    check: ({ rejections }) =>
      expect(rejections).toEqual(['data.groups: 4 replicas do not divide into 3 equal groups']),
  });
});
