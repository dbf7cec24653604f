import { describe, expect, test, vi } from 'vitest';
import { Survey } from '../../src/allocator/needs/survey.ts';
import { deploy, event, later, node, nodes, on, play, policy } from '../support/play.ts';
import { about, cores, store, story } from './story.ts';

const [fail, recover] = ['node.failed', 'node.recovered'].map((type) => (name, more) => about(type, name, more));
const [lose, restore] = ['zone.lost', 'zone.restored'].map((type) => (zone) => event(type, { zone }));
const crash = (workload, name) => event('replica.failed', { workload, node: name });

describe('a node', () => {
  story(
    'its stateless replica moves at once, and the copy left behind is stopped on its return',
    [nodes('n', 2), deploy('web'), on('web', 'n1'), fail('n1'), later('1m'), recover('n1')],
    ['move web n1>n2 (node-failed)', '1m stop web n1 (stale)'],
    { check: ({ commands, ledger }) => expect(ledger[commands[0].causes[0] - 1].entry.event.type).toBe('node.failed') },
  );

  story(
    'a fenced copy needs no stop',
    [nodes('n', 2), deploy('web'), on('web', 'n1'), fail('n1', { fenced: true }), later('1m'), recover('n1')],
    ['move web n1>n2 (node-failed)'],
  );

  const pair = [nodes('n', 3), store('db', { replicas: 2 }), on('db', 'n1', 'n2')];
  story('back within the grace, it causes nothing', [pair, fail('n1'), later('299s'), recover('n1')], []);
  story(
    'fenced, its replica is started again in place',
    [pair, fail('n1', { fenced: true }), later('1m'), recover('n1')],
    ['1m start db n1 (node-recovered)'],
  );
  story(
    'after the grace its data is copied anew',
    [pair, fail('n1'), later('1h'), recover('n1')],
    ['5m start db n3 (node-failed)', '1h stop db n1 (stale)'],
  );
  story('removed, it gets no grace', [pair, fail('n1'), about('node.removed', 'n1')], ['start db n3']);
  story('with every copy down, nothing is started', [pair, fail('n1'), fail('n2')], [], {
    check: ({ notices }) =>
      expect(notices('waiting')).toEqual([{ workload: 'db', missing: 2, reason: 'data-unavailable' }]),
  });

  story(
    'a command that it left unanswered is made void and given again',
    [node('n1'), store('db'), later('10s'), fail('n1'), later('10s'), recover('n1')],
    ['start db n1', '20s start db n1 (node-recovered)'],
    {
      takes: { start: '1m' },
      check: ({ ledger, commands }) =>
        expect(ledger.flatMap(({ entry }) => entry.voided ?? [])).toEqual([commands[0].id]),
    },
  );

  story(
    'the target of an unfinished move is fenced before a replica that must not run twice goes elsewhere',
    [
      nodes('n', 3),
      deploy('ip', { overlap: false }),
      on('ip', 'n1'),
      about('drain.requested', 'n1'),
      later('10s'),
      fail('n2'),
    ],
    ['move ip n1>n2 (drain)', '10s fence n2 (node-failed)', '40s move ip n1>n3 (drain)'],
    { takes: { move: '1m', fence: '30s' } },
  );
});

describe('a replica', () => {
  story(
    'restarts at once, then after a pause, and then goes elsewhere',
    [nodes('n', 2), deploy('web'), on('web', 'n1'), Array(3).fill([crash('web', 'n1'), later('1m')])],
    ['start web n1 (replica-failed)', '1m5s start web n1 (replica-failed)', '2m move web n1>n2 (replica-failed)'],
  );

  story(
    'with data, it is stopped only when its replacement is ready',
    [policy({ maxFailures: 1 }), nodes('n', 2), store('db'), on('db', 'n1'), crash('db', 'n1')],
    ['start db n2 (replica-failed)', '2m stop db n1 (replica-failed)'],
    { takes: { start: '2m' } },
  );

  story(
    'a start that fails backs off, and then avoids the node',
    [nodes('n', 2), deploy('web')],
    ['start web n1', '5s start web n1', '15s start web n1', '15s start web n2'],
    {
      fails: [{ type: 'start', node: 'n1' }],
    },
  );

  story(
    'a stop that fails is tried again, and nothing takes its room',
    [
      node('n1', cores(1)),
      deploy('old'),
      on('old', 'n1'),
      event('undeploy.requested', { workload: 'old' }),
      deploy('new'),
    ],
    ['stop old n1 (undeployed)', '5s stop old n1 (undeployed)', '15s stop old n1 (undeployed)'],
    { fails: [{ type: 'stop', node: 'n1' }] },
  );
});

describe('a zone', () => {
  const zones = [node('a1', cores(5, { zone: 'a' })), node('b1', cores(5, { zone: 'b' }))];
  const six = [zones, deploy('web', { replicas: 6 }), on('web', 'a1', 'b1', 'a1', 'b1', 'a1', 'b1')];
  const spill = 'move web b1>a1 (zone-lost)';
  const lastWait = (expected) => ({
    check: ({ notices }) => expect(notices('waiting').at(-1)).toMatchObject(expected),
  });

  story('tiered: the others fill to the ceiling', [six, lose('b')], [spill], lastWait({ missing: 2, reason: 'held' }));
  story(
    'fill: the others fill up',
    [policy({ zoneLoss: 'fill' }), six, lose('b')],
    [spill, spill],
    lastWait({ missing: 1, reason: 'no-room' }),
  );
  story(
    'pinned: only the first two indexes leave',
    [policy({ zoneLoss: 'pinned' }), six, lose('b')],
    [spill],
    lastWait({ missing: 2, reason: 'held' }),
  );

  story(
    'no workload stays dark for a further replica of a higher priority',
    [
      policy({ ceiling: 1 }),
      zones,
      deploy('vip', { replicas: 5, priority: 9 }),
      on('vip', 'a1', 'a1', 'a1', 'a1', 'b1'),
      deploy('solo'),
      on('solo', 'b1'),
      lose('b'),
    ],
    ['move solo b1>a1 (zone-lost)'],
  );

  story(
    'what spilled moves back once the zone has settled, and a relapse doubles that wait',
    [six, later('1h'), lose('b'), later('1m'), restore('b'), later('1m'), lose('b'), later('1m'), restore('b')],
    [`1h ${spill}`, '1h1m stop web b1 (stale)', '1h13m move web a1>b1 (spread)'],
  );

  story(
    'most of its nodes down is a loss, though no one says so',
    [
      node('a1', cores(1, { zone: 'a' })),
      nodes('b', 3, { zone: 'b' }),
      deploy('web'),
      on('web', 'b1'),
      fail('b1'),
      fail('b2'),
      fail('b3'),
    ],
    ['move web b1>a1 (zone-lost)'],
  );

  story(
    'a copy that spread wants back is caught up, and its replacement retires once the zone has settled',
    [
      nodes('a', 2, { zone: 'a' }),
      node('b1', { zone: 'b' }),
      store('db', { replicas: 2 }),
      on('db', 'a1', 'b1'),
      later('10m'),
      lose('b'),
      later('10m'),
      restore('b'),
    ],
    [
      '15m start db a2 (zone-lost)',
      '20m start db b1 (node-recovered)',
      '25m retire db a2 (spread)',
      '25m stop db a2 (spread)',
    ],
  );
});

test('a fault of the allocator sets one workload aside until its next deploy, and the others go on', () => {
  const original = Object.getOwnPropertyDescriptor(Survey.prototype, 'obstacle').get;
  const spy = vi.spyOn(Survey.prototype, 'obstacle', 'get').mockImplementation(function () {
    if (this.subject.spec.revision === 'cursed') throw new Error('a bug');
    return original.call(this);
  });
  const { steps } = play([node('n1'), deploy('a', { revision: 'cursed' }), deploy('b'), later('1m'), deploy('a')]);
  spy.mockRestore();
  expect(steps.map(({ type, data }) => `${type} ${data.workload}`)).toEqual([
    'start b',
    'allocator.failed a',
    'start a',
  ]);
});
