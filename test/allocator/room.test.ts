import { describe, expect } from 'vitest';
import { deploy, event, later, node, nodes, on, policy } from '../support/play.ts';
import { about, cores, store, story } from './story.ts';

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

story(
  'room is made once the replica in the way has no follower any more',
  [
    [node('big', cores(4)), node('small', cores(1))],
    [deploy('db'), on('db', 'big'), deploy('agent', { replicas: 0, require: [{ with: 'db' }] })],
    deploy('huge', { resources: { cpu: 4 } }),
    [later('1m'), deploy('agent', { replicas: 0 })],
  ],
  ['1m move db big>small (make-room)', '1m start huge big'],
);

story(
  'a replica that the ceiling holds back starts when a full node leaves its zone',
  [
    [node('a1', cores(1, { zone: 'a' })), node('b1', cores(4, { zone: 'b' })), node('b2', cores(8, { zone: 'b' }))],
    [deploy('full', { resources: { cpu: 8 } }), on('full', 'b2'), event('zone.lost', { zone: 'a' })],
    [policy({ ceiling: 0.6 }), deploy('web', { replicas: 2 })],
    [later('1m'), node('b2', cores(8, { zone: 'c' }))],
  ],
  ['start web b1', '1m start web b1'],
);

story(
  "a replica is no longer said to be held once another workload's rule shuts it out of the zone",
  [
    [node('a1', { zone: 'a' }), node('b1', cores(2, { zone: 'b' })), node('b2', cores(1, { zone: 'b' }))],
    [deploy('other'), on('other', 'b2'), deploy('web', { replicas: 2 }), on('web', 'b1')],
    [event('zone.lost', { zone: 'a' })],
    [later('1m'), deploy('other', { frozen: true, require: [{ apart: 'web', per: 'zone' }] })],
  ],
  [],
  { check: ({ notices }) => expect(notices('waiting').map(({ reason }) => reason)).toEqual(['held', 'no-room']) },
);

describe('among many for which no room can be made', () => {
  const inPool = (pool) => ({ require: [{ match: { pool } }] });
  const hopeless = [
    [node('h', cores(2, { labels: { pool: 'h' } })), deploy('pinned', inPool('h')), on('pinned', 'h')],
    Array.from({ length: 12 }, (_, i) => deploy(`a${i}`, { resources: { cpu: 2 }, ...inPool('h') })),
  ];
  const hopeful = [
    [node('g', cores(2, { labels: { pool: 'g' } })), node('small', cores(1)), deploy('loose'), on('loose', 'g')],
    deploy('z', { resources: { cpu: 2 }, ...inPool('g') }),
  ];

  story(
    'room is still made for the last in line',
    [hopeless, hopeful],
    ['move loose g>small (make-room)', 'start z g'],
  );

  story(
    'replicas that have a node go first',
    [hopeless, hopeful, [node('other', { capacity: { memory: 1 } }), deploy('tiny', { resources: { memory: 1 } })]],
    ['start tiny other', 'move loose g>small (make-room)', 'start z g'],
  );
});
