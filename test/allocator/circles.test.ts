// Rules, repairs and improvements that once undid each other's work without end.
import { expect, test } from 'vitest';
import { deploy, event, later, node, on, play } from '../support/play.ts';
import { about, cores, store, story } from './story.ts';

const racked = (name, rack, facts = {}) => node(name, { labels: { rack }, ...facts });

story(
  'a copy on a node that is ruled out does not say where the others must be together',
  [
    [node('a1', { zone: 'a' }), node('a2', { zone: 'a' }), node('b1', { zone: 'b' }), node('b2', { zone: 'b' })],
    deploy('web', { replicas: 3, maxPerNode: 1, require: [{ together: 'zone' }, { avoid: { zone: 'a' } }] }),
    on('web', 'a1', 'a2', 'b1'),
  ],
  ['move web a2>b2 (breaks-rule)'],
);

story(
  'a stateful replacement that mends a required spread is not taken for surplus',
  [
    [racked('x1', 'x'), racked('x2', 'x'), racked('y1', 'y')],
    store('db', { replicas: 2, require: [{ spread: 'rack' }] }),
    on('db', 'x1', 'x2'),
  ],
  ['start db y1 (breaks-rule)', 'retire db x2 (breaks-rule)', 'stop db x2 (breaks-rule)'],
);

story(
  'a replica does not empty a domain of a required spread for the sake of the default one',
  [
    [racked('b1', 'x', { zone: 'b' }), racked('b2', 'y', { zone: 'b' })],
    [racked('a1', 'z', { zone: 'a' }), racked('c1', 'z', { zone: 'c' })],
    deploy('web', { replicas: 3, require: [{ spread: 'rack' }] }),
    on('web', 'b1', 'c1', 'b2'),
    [later('10m'), about('node.uncordoned', 'a1')],
  ],
  [],
);

story(
  'nothing preempts a workload that it comes after',
  [node('n1', cores(1)), deploy('app', { priority: 1, after: ['db'] }), deploy('db')],
  ['start db n1'],
  { check: ({ notices }) => expect(notices('waiting').at(-1)).toMatchObject({ workload: 'app', reason: 'no-room' }) },
);

test('workloads whose rules chase each other come to rest, and say so', () => {
  const { commands, cluster } = play([
    [node('a1', { zone: 'a' }), node('b1', { zone: 'b' })],
    store('db', { replicas: 2, primaries: 1, require: [{ with: 'agent' }] }),
    on('db', 'a1*', 'b1'),
    deploy('agent', { replicas: 'all', require: [{ apart: 'db', role: 'primary' }] }),
  ]);
  expect(commands.length).toBeLessThan(200);
  expect(cluster.workload('db').blocked).toMatchObject({ reason: 'backoff' });
  expect([...cluster.workload('db').copies].map(({ role }) => role).sort()).toEqual(['primary', 'standby']);
});

test('while a zone is lost, a replica is held only if the ceiling is all that stops it', () => {
  const reasonOf = (workload) => {
    const zones = [node('a1', cores(2, { zone: 'a' })), node('b1', cores(2, { zone: 'b' }))];
    return play([zones, workload, later('1m'), event('zone.lost', { zone: 'b' })]).cluster.workload('w').waiting.reason;
  };
  expect(reasonOf(deploy('w', { replicas: 2 }))).toBe('held');
  expect(reasonOf(store('w', { replicas: 2 }))).toBe('no-room');
});

test('room that is cleared for a standby includes its failover reserve', () => {
  const { commands } = play(
    [
      [
        node('n1', cores(4)),
        node('n2', cores(4)),
        deploy('batch', { replicas: 4, require: [{ match: { node: 'n2' } }] }),
      ],
      later('1m'),
      store('db', { replicas: 2, primaries: 1, priority: 1, primaryResources: { cpu: 2 } }),
    ],
    { takes: { stop: '10s' } },
  );
  const count = (type, workload) =>
    commands.filter((one) => one.type === type && one.data.workload === workload).length;
  expect([count('start', 'db'), count('stop', 'batch'), count('start', 'batch')]).toEqual([2, 3, 4]);
});

test('a replaced copy that waits for its group does not keep the budget from the update that fills it', () => {
  const { cluster } = play(
    [
      [node('n1'), node('n2'), node('n3'), store('db', { replicas: 2, groups: 2 }), on('db', 'n1', 'n2')],
      [later('1m'), about('drain.requested', 'n1'), later('1s'), store('db', { replicas: 2 })],
    ],
    { takes: { start: '1m' } },
  );
  const places = [...cluster.workload('db').copies].map(({ node, group }) => `${node.name} ${group}`);
  expect(places).toEqual(['n2 0', 'n3 0']);
});

story(
  'room that is free before the room of an earlier replica is kept, and not made again and again',
  [
    ['x1', 'x2', 'x3', 'y1', 'y2'].map((name) => racked(name, name[0], cores(2))),
    racked('small', 'x', cores(1)),
    [deploy('slow'), on('slow', 'y2')],
    [deploy('low', { resources: { cpu: 2 } }), on('low', 'x3')],
    deploy('web', { replicas: 5, priority: 1, resources: { cpu: 2 }, require: [{ spread: 'rack' }] }),
    on('web', 'x1', 'x2', 'y1'),
  ],
  ['move slow y2>small (make-room)', 'stop low x3 (preempted)', '1m start web y2', '1m start web x3'],
  { takes: { move: '1m' } },
);

story(
  'a replica that must be apart from standbys does not enter room that is held for one',
  [
    [node('n1'), deploy('low', { resources: { cpu: 8 } }), on('low', 'n1')],
    deploy('agent', { priority: 2 }),
    deploy('web', { priority: 1, resources: { memory: '1Gi' }, require: [{ apart: 'agent', role: 'standby' }] }),
  ],
  ['stop low n1 (preempted)', 'start agent n1'],
);

test('a workload that preempts again and again rests for the remainder of the hour', () => {
  const flap = (name) => [later('10s'), about('node.failed', name), later('10s'), about('node.recovered', name)];
  const { commands } = play([
    [node('n1', cores(1)), node('n2', cores(1)), deploy('low'), deploy('web', { priority: 1 })],
    Array.from({ length: 60 }, () => [flap('n1'), flap('n2')]),
    [later('1h'), flap('n1'), flap('n2')],
  ]);
  const times = commands.filter(({ data }) => data.reason === 'preempted').map(({ after }) => after / 3_600_000);
  expect(times.filter((hours) => hours < 1)).toHaveLength(48);
  expect(times.at(-1)).toBeGreaterThan(1);
});

story(
  'a failover passes over a standby that is being evicted',
  [
    [node('n1', { labels: { disk: 'ssd' } }), node('n2', { labels: { disk: 'ssd' } })],
    deploy('db', { replicas: 2, primaries: 1, require: [{ match: { disk: 'ssd' }, evict: true }] }),
    on('db', 'n1*', 'n2'),
    [later('1m'), about('node.failed', 'n1', { fenced: true }), node('n2', { labels: { disk: 'hdd' } })],
  ],
  ['1m stop db n2 (breaks-rule)'],
);

story(
  'copies that are waited for say where the others must be together, both to those that arrive and to those that stay',
  [
    [node('a1', { zone: 'a' }), node('a2', { zone: 'a' }), node('a3', { zone: 'a' }), node('b1', { zone: 'b' })],
    deploy('log', { replicas: 'all', require: [{ avoid: { node: ['a1', 'a2'] } }, { together: 'zone' }] }),
    [on('log', 'b1', 'a1', 'a2'), about('node.failed', 'a1'), about('node.failed', 'a2')],
  ],
  ['stop log b1 (breaks-rule)', 'start log a3'],
);
