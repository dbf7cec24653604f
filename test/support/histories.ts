// Seeded random histories of a small, crowded cluster, in which every feature meets every other.
import fc from 'fast-check';
import { event, later } from './play.ts';

const one = (...values) => fc.constantFrom(...values);
const sometimes = (arbitrary, rarity = 3) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: rarity }, { arbitrary, weight: 1 });

const NODES = Array.from({ length: 12 }, (_, i) => `n${i}`);
const WORKLOADS = Array.from({ length: 7 }, (_, i) => `w${i}`);
const [node, workload, zone] = [one(...NODES), one(...WORKLOADS), one('a', 'b', 'c')];
const other = fc.oneof(workload, one({ tier: 'front' }, { tier: 'back' }));
const relation = { role: sometimes(one('primary', 'standby')), per: sometimes(one('rack', 'zone')) };

const rule = fc.oneof(
  fc.record({
    match: one({ disk: 'ssd' }, { zone: ['a', 'b'] }, { age: { lt: 3 } }, { node: ['n3', 'n4', 'n5', 'n6'] }),
  }),
  fc.record({ avoid: one({ rack: 'r0' }, { node: ['n1', 'n2'] }) }),
  fc.record({ with: other, ...relation }),
  fc.record({ apart: other, ...relation }),
  fc.record({ limit: one(1, 2), per: one('rack', 'zone') }),
  fc.record({ spread: one('zone', 'rack'), maxSkew: one(1, 2) }),
  fc.record({ together: one('zone', 'rack') }),
);

const rules = (extras) =>
  sometimes(
    fc.array(
      fc
        .tuple(rule, fc.record({ for: sometimes(one('primary'), 5), ...extras }))
        .map(([body, more]) => ({ ...body, ...more })),
      { minLength: 1, maxLength: 2 },
    ),
    2,
  );

const KINDS = [
  { replicas: one(0, 1, 3, 6, 14), giveUpAfter: sometimes(one('10m'), 8) },
  { replicas: one(2, 4, 8), stateful: one(true), groups: one(1, 2), exclusive: sometimes(one(true), 5) },
  {
    replicas: one(1, 2, 3),
    stateful: one(true),
    primaries: one(1),
    primaryResources: sometimes(one({ memory: '6Gi' }), 1),
  },
  { replicas: one(1, 3, 8), primaries: one(1, 2), overlap: fc.boolean() },
  { replicas: one(2, 5), atomic: fc.boolean(), once: sometimes(one(true)) },
  { replicas: one('all'), stateful: one(false) },
  { replicas: one(1, 2, 9), overlap: fc.boolean(), maxPerNode: sometimes(one(2)) },
];

const specOf = (kind) =>
  fc.record({
    workload: one(WORKLOADS[kind]),
    resources: fc.record({ cpu: one('500m', 1, 1, 3), memory: one('1Gi', '1Gi', '5Gi') }),
    revision: one('1', '1', '2'),
    labels: fc.record({ tier: one('front', 'back', 'none', 'none') }),
    priority: one(0, 0, 0, 1, 2),
    owner: sometimes(one('w1', 'team')),
    spread: sometimes(one([], ['zone'], ['node', 'zone', 'rack'], ['rack', 'node'])),
    require: rules({ evict: sometimes(one(true)) }),
    prefer: rules({}),
    scores: rules({ weight: one(-4, 3, 9) }),
    stickiness: sometimes(one(0, 5)),
    after: sometimes(fc.tuple(workload), 6),
    maxDisrupted: sometimes(one(3)),
    frozen: sometimes(one(true), 20),
    ...KINDS[kind],
  });

const factsOf = (name) =>
  fc.record({
    node: name,
    zone,
    capacity: fc.record({ cpu: one(3, 6, 12), memory: one('8Gi', '20Gi') }),
    labels: fc.record({ rack: one('r0', 'r1', 'r2', 'r3'), disk: one('ssd', 'ssd', 'hdd'), age: one(1, 2, 5) }),
    index: sometimes(fc.nat(20), 1),
    overhead: sometimes(one({ memory: '768Mi' })),
  });

const policies = one(
  { statelessGrace: '40s' },
  { statelessGrace: '0s', settle: '1m' },
  { zoneLoss: 'pinned' },
  { zoneLoss: 'fill' },
  { zoneLoss: 'tiered', ceiling: 0.6 },
  { firstFit: 0.5 },
  { firstFit: 0, spares: 0 },
  { spares: 1 },
  { failoverReserve: false },
  { overcommit: { cpu: 1.5 } },
  { minResources: { memory: '512Mi' } },
  { maxMoves: 1 },
  { maxMoves: 0 },
  { maxMoves: 64, frozen: false },
  { maxMoves: 64, frozen: false, failoverReserve: true },
  { provision: true, frozen: false },
  { frozen: true },
);

const upset = (weight, type, data) => ({ weight, arbitrary: data.map((fields) => event(type, fields)) });

const upsets = fc.oneof(
  { weight: 30, arbitrary: one('1s', '10s', '50s', '4m', '20m').map(later) },
  upset(4, 'node.joined', factsOf(node)),
  upset(4, 'node.failed', fc.record({ node, fenced: fc.boolean() })),
  upset(14, 'node.recovered', fc.record({ node })),
  upset(1, 'node.cordoned', fc.record({ node })),
  upset(9, 'node.uncordoned', fc.record({ node })),
  upset(
    3,
    'drain.requested',
    fc
      .tuple(
        node,
        one({}, {}, { soft: true }, { force: true }, { only: 'primaries' }, { only: 'standbys' }, { upgrade: true }),
      )
      .map(([name, how]) => ({ node: name, ...how })),
  ),
  upset(2, 'node.removed', fc.record({ node, deleteData: one(true) })),
  upset(1, 'zone.lost', fc.record({ zone, fenced: fc.boolean() })),
  upset(3, 'zone.restored', fc.record({ zone })),
  upset(9, 'deploy.requested', fc.oneof(...KINDS.map((_, kind) => specOf(kind)))),
  upset(1, 'undeploy.requested', fc.record({ workload, deleteData: one(true) })),
  upset(1, 'replica.observed', fc.record({ workload, node, role: one('standby', 'standby', 'primary') })),
  upset(8, 'replica.failed', fc.record({ workload, node })),
  upset(2, 'replica.completed', fc.record({ workload: one('w4'), node })),
  upset(4, 'move.requested', fc.record({ workload, node, to: sometimes(node) })),
  upset(3, 'promote.requested', fc.record({ workload: one('w2', 'w3'), node, acceptDataLoss: fc.boolean() })),
  upset(3, 'promotion.scored', fc.record({ workload: one('w2', 'w3'), node, score: one(-1, 0, 4, 30) })),
  upset(1, 'rebalance.requested', fc.record({ maxMoves: one(2, 6) })),
  upset(3, 'policy.changed', policies),
);

const executor = fc.record({
  takes: fc.dictionary(
    one('start', 'move', 'update', 'retire', 'stop', 'promote', 'demote', 'fence'),
    one('3s', '30s', '6m'),
    { noNullPrototype: true },
  ),
  fails: fc.array(
    fc.record({ type: one('start', 'move', 'update', 'retire', 'stop', 'promote', 'demote', 'fence'), node }),
    { maxLength: 3 },
  ),
});

/** Events and an executor for `play`. Some of the events are impossible when they come, and are rejected. */
export function randomHistory(seed, length = 200) {
  const opening = fc.tuple(
    ...NODES.slice(0, 10).map((name) => factsOf(one(name)).map((facts) => event('node.joined', facts))),
    ...KINDS.map((_, kind) => specOf(kind).map((spec) => event('deploy.requested', spec))),
  );
  const history = fc.record({ opening, rest: fc.array(upsets, { minLength: length, maxLength: length }), executor });
  const [drawn] = fc.sample(history, { seed, numRuns: 1, unbiased: true });
  // As a publisher's JSON would, this drops the fields that were left out.
  return JSON.parse(JSON.stringify({ events: [...drawn.opening, ...drawn.rest], executor: drawn.executor }));
}

/** The seeds that a property runs on: a few, or the range in ALLOT_SEEDS (`1..500`). */
export function seeds(few) {
  const [first, last = first] = (process.env.ALLOT_SEEDS ?? `1..${few}`).split('..').map(Number);
  return Array.from({ length: last - first + 1 }, (_, i) => first + i);
}
