import { describe, expect } from 'vitest';
import { deploy, event, later, node, nodes, on } from '../support/play.ts';
import { about, store, story } from './story.ts';

const scored = (name, score) => event('promotion.scored', { workload: 'db', node: name, score });
const db = (spec) => store('db', { replicas: 2, primaries: 1, ...spec });
const pair = (spec) => [nodes('n', 2), db(spec), on('db', 'n1*', 'n2')];
const handOver = (reason, from = 'n1', to = 'n2') => [`demote db ${from} (${reason})`, `promote db ${to} (${reason})`];
const ip = (...rules) => deploy('ip', { overlap: false, require: [{ with: 'db', role: 'primary' }, ...rules] });

describe('the role', () => {
  story(
    'goes to the best score',
    [nodes('n', 2), db(), scored('n2', 3)],
    ['start db n2', 'start db n1', 'promote db n2 (vacant)'],
  );
  story('stays with a working primary by default', [pair(), scored('n2', 1000)], []);
  story('moves for a gain above the stickiness', [pair({ stickiness: 2 }), scored('n2', 3)], handOver('score'));
  story('leaves an unfit copy', [pair(), scored('n1', -1)], handOver('unfit'));
  story('but not for no one', [pair(), scored('n1', -1), scored('n2', -1)], []);
  story(
    'leaves a node that is banned for it',
    pair({ require: [{ avoid: { node: 'n1' }, for: 'primary' }] }),
    handOver('breaks-rule'),
  );
  story(
    'goes where an operator wants it, and stays',
    [pair({ stickiness: 0 }), scored('n1', 9), event('promote.requested', { workload: 'db', node: 'n2' })],
    handOver('requested'),
  );
  story(
    'is followed by its dependents',
    [pair(), ip(), on('ip', 'n1'), scored('n1', -1)],
    [...handOver('unfit'), 'move ip n1>n2 (breaks-rule)'],
  );
  story(
    'moves if a dependent can run only so',
    [pair(), ip({ avoid: { node: 'n1' } })],
    [...handOver('dependent'), 'start ip n2'],
  );
  story(
    'is given up before a revision reaches it',
    [pair(), db({ revision: 2, maxDisrupted: 2 })],
    ['update db n2 (revision)', 'update db n1 (revision)'],
  );

  story(
    'is demoted before the only replica moves',
    [nodes('n', 2), deploy('db', { primaries: 1 }), on('db', 'n1*'), about('drain.requested', 'n1')],
    ['demote db n1 (drain)', 'move db n1>n2 (drain)', 'promote db n2 (drain)'],
  );

  story(
    'has an epoch that rises across undeploys',
    [
      node('n1'),
      db({ replicas: 1 }),
      later('1m'),
      event('undeploy.requested', { workload: 'db', deleteData: true }),
      later('1m'),
      db({ replicas: 1 }),
    ],
    [
      'start db n1',
      'promote db n1 (vacant)',
      '1m demote db n1 (undeployed)',
      '1m stop db n1 (undeployed)',
      '2m start db n1',
      '2m promote db n1 (vacant)',
    ],
    { check: ({ commands }) => expect(commands.flatMap(({ data }) => data.epoch ?? [])).toEqual([1, 2]) },
  );
});

describe('failover', () => {
  story(
    'waits for the fence, and the old primary catches up as a standby',
    [pair(), about('node.failed', 'n1'), later('2m'), about('node.recovered', 'n1')],
    ['fence n1 (node-failed)', '30s promote db n2 (failover)', '2m start db n1 (fell-behind)'],
    {
      takes: { fence: '30s' },
      check: ({ commands }) => expect(commands[2].data).toMatchObject({ mode: 'resync', primaries: ['n2'] }),
    },
  );

  story(
    'does not happen while the fence fails',
    [pair(), about('node.failed', 'n1')],
    ['', '5s ', '15s '].map((time) => `${time}fence n1 (node-failed)`),
    {
      fails: [{ type: 'fence', node: 'n1' }],
    },
  );

  story(
    'needs no fence after a crash',
    [pair(), event('replica.failed', { workload: 'db', node: 'n1' })],
    ['start db n1 (replica-failed)', 'promote db n2 (failover)'],
  );

  const behind = [
    pair(),
    about('node.failed', 'n2'),
    about('node.failed', 'n1', { fenced: true }),
    about('node.recovered', 'n2'),
  ];
  story(
    'passes over a copy that fell behind',
    [behind, event('promote.requested', { workload: 'db', node: 'n2' })],
    [],
    { rejects: 1 },
  );
  story(
    'unless the loss is accepted',
    [behind, event('promote.requested', { workload: 'db', node: 'n2', acceptDataLoss: true })],
    ['promote db n2 (failover)'],
  );
});

describe('mirrors', () => {
  const memory = (size) => ({ capacity: { memory: size } });
  const vm = (name, ...places) => [
    store(name, { replicas: 2, primaries: 1, resources: {}, primaryResources: { memory: '4Gi' } }),
    on(name, ...places),
  ];

  story(
    "a standby needs room for all the standbys of its primary's node",
    [node('n1'), node('n2', memory('6Gi')), vm('a', 'n1*', 'n2'), vm('b', 'n1*')],
    [],
    {
      check: ({ notices }) =>
        expect(notices('waiting')[0].refusals).toEqual({ 'failover-reserve': 1, 'shares-node': 1 }),
    },
  );

  story(
    'the first replica goes where the role fits',
    [node('n1', memory('4Gi')), node('n2', memory('4Gi')), vm('a')],
    ['start a n1', 'start a n2', 'promote a n1 (vacant)'],
  );

  const crossed = [nodes('n', 3), vm('db', 'n1*', 'n2'), vm('vm', 'n2*', 'n1')];
  const copied = (name) => [`start ${name} n3 (drain)`, `retire ${name} n1 (drain)`, `stop ${name} n1 (drain)`];
  story(
    'evacuating primaries copies nothing',
    [crossed, about('drain.requested', 'n1', { only: 'primaries' })],
    handOver('drain'),
  );
  story(
    'evacuating standbys hands nothing over',
    [crossed, about('drain.requested', 'n1', { only: 'standbys' })],
    copied('vm'),
  );
  story(
    'a full evacuation hands over first',
    [nodes('n', 3), vm('db', 'n1*', 'n2'), about('drain.requested', 'n1')],
    [...handOver('drain'), ...copied('db')],
  );
});
