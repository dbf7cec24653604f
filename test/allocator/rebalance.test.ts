import { describe, expect, test } from 'vitest';
import { Allocator } from '../../src/allocator/allocator.ts';
import { imbalanceOf } from '../../src/allocator/balance/imbalance.ts';
import { Dice } from '../../src/allocator/numbers/dice.ts';
import { Cluster } from '../../src/cluster/cluster.ts';
import { evolve, nextHead } from '../../src/cluster/evolve.ts';
import { restore, snapshot } from '../../src/cluster/snapshot.ts';
import { START } from '../../src/simulator/simulation.ts';
import { Worker } from '../../src/worker/worker.ts';
import { deploy, event, later, node, nodes, on, play, policy, stamped } from '../support/play.ts';

const rebalance = (budget = {}) => [later('1h'), event('rebalance.requested', budget)];
const apps = (place, sizes, spec = {}) =>
  sizes.map((cpu, i) => [deploy(`${place}-${i}`, { resources: { cpu }, ...spec }), on(`${place}-${i}`, place)]);
const mirror = (name, places, memory = '4Gi', disk = '10Gi', spec = {}) => [
  deploy(name, {
    stateful: true,
    replicas: 2,
    primaries: 1,
    resources: { disk },
    primaryResources: { memory },
    ...spec,
  }),
  on(name, ...places),
];
const hosts = (prefix, count, facts) => nodes(prefix, count, { capacity: { memory: '64Gi', disk: '1Ti' }, ...facts });
const plansIn = (steps) => steps.filter(({ type }) => type === 'rebalance.planned').map(({ data }) => data);
const moves = (commands) => commands.map(({ data }) => `${data.workload} ${data.from}>${data.to}`);
const asJson = (value) => JSON.parse(JSON.stringify(value));

/** Mirrors and stateless apps, crowded onto the first nodes. Some reserves are breached from the start. */
function crowded(seed, count, workloads) {
  const dice = new Dice(seed);
  const place = () => Math.min(dice.below(count), dice.below(count));
  const capacity = () => ({ cpu: 64, memory: `${96 + 32 * dice.below(3)}Gi`, disk: '2Ti' });
  return [
    Array.from({ length: count }, (_, i) => node(`n${i}`, { capacity: capacity() })),
    Array.from({ length: workloads }, (_, i) => {
      const first = place();
      const places = [`n${first}`, `n${(first + 1 + dice.below(count - 1)) % count}`];
      const resources = { cpu: 1 + dice.below(4), memory: '1Gi' };
      return i % 4 === 0
        ? [deploy(`app${i}`, { replicas: 2, resources }), on(`app${i}`, ...places)]
        : mirror(`vm${i}`, [`${places[0]}*`, places[1]], `${2 << dice.below(4)}Gi`, `${20 << dice.below(3)}Gi`);
    }),
  ];
}

describe('the imbalance', () => {
  test('sums the deviations of the used and the reserved shares, and a quarter of what is reserved', () => {
    const { cluster } = play([hosts('n', 2), mirror('a', ['n1*', 'n2'], '16Gi')]);
    expect(imbalanceOf(cluster)).toEqual({
      score: 0.3125,
      used: { disk: 0, memory: 0.125 },
      reserved: 0.125,
      idle: 0.0625,
      overfilled: 0,
      breaches: 0,
    });
  });

  test('leaves out nodes that are down or draining, and those that lack a resource', () => {
    const { cluster } = play([
      nodes('n', 4),
      node('gpu', { capacity: { gpu: 2 } }),
      apps('n1', [4]),
      apps('n2', [4]),
      event('node.failed', { node: 'n3' }),
      event('drain.requested', { node: 'n4' }),
    ]);
    expect(imbalanceOf(cluster).score).toBe(0);
  });

  test('scores apart the groups that `together` keeps most replicas in, and not those of one small workload', () => {
    const groups = ['east', 'west'].map((group) => nodes(group, 2, { labels: { group } }));
    const pair = [
      deploy('pair', { replicas: 2, resources: { cpu: 4 }, require: [{ together: 'group' }] }),
      on('pair', 'east1', 'east2'),
    ];
    expect(imbalanceOf(play([groups, pair]).cluster).score).toBe(0);
    expect(imbalanceOf(play([groups, pair, apps('east1', [1]), apps('east2', [1])]).cluster).score).toBe(0.3125);
  });
});

describe('a rebalance', () => {
  test('waits until the nodes that it fills have settled', () => {
    const { commands } = play([
      node('old'),
      apps('old', [2, 2]),
      later('1h'),
      node('new'),
      event('rebalance.requested'),
    ]);
    expect(commands.map(({ after, data }) => [after / 60_000, data.to])).toEqual([[65, 'new']]);
  });

  test('waits for the thaw', () => {
    const frozen = [policy({ frozen: true }), nodes('n', 2), apps('n1', [2, 2]), rebalance()];
    expect(play(frozen).commands).toEqual([]);
    expect(play([frozen, later('1h'), policy({ frozen: false })]).commands).toHaveLength(1);
  });

  test.each([
    ['is frozen', { frozen: true }],
    ['is a task', { once: true }],
    ['must be on its node', { require: [{ match: { node: 'n1' } }] }],
    ['prefers its node', { prefer: [{ match: { node: 'n1' } }] }],
    ['scores its node', { scores: [{ match: { node: 'n1' }, weight: 1 }] }],
  ])('leaves a workload that %s', (_, spec) => {
    expect(play([nodes('n', 2), apps('n1', [2, 2], spec), rebalance()]).commands).toEqual([]);
  });

  test('leaves a workload that another must be with', () => {
    const follower = [deploy('b', { resources: { cpu: 2 }, require: [{ with: 'a' }] }), on('b', 'n1')];
    expect(play([nodes('n', 2), deploy('a'), on('a', 'n1'), follower, rebalance()]).commands).toEqual([]);
  });

  test('gives up no spread for load', () => {
    const web = [deploy('web', { replicas: 2, resources: { cpu: 4 } }), on('web', 'a1', 'b1')];
    const cluster = [node('a1', { zone: 'a' }), apps('a1', [4], { frozen: true }), nodes('b', 2, { zone: 'b' }), web];
    expect(play([cluster, rebalance()]).commands).toEqual([]);
  });

  test('moves a replica to a node that it prefers, even if the load gets less even', () => {
    const web = [deploy('web', { prefer: [{ match: { node: 'n2' } }] }), on('web', 'n1')];
    const { commands } = play([nodes('n', 2), web, apps('n2', [1], { frozen: true }), rebalance()]);
    expect(moves(commands)).toEqual(['web n1>n2']);
  });

  test('makes room for a stateful replica that breaks a rule and had nowhere to go', () => {
    const spec = { stateful: true, replicas: 1, resources: { cpu: 4 }, require: [{ match: { node: 'n2' } }] };
    const other = apps('n2', [8], { stateful: true, replicas: 1 });
    const { cluster } = play([nodes('n', 3), deploy('db', spec), on('db', 'n1'), other, rebalance()]);
    expect([...cluster.workload('db').copies].map((copy) => copy.node.name)).toEqual(['n2']);
  });

  test('moves a primary with one hand-over, straight to its replacement', () => {
    const pinned = { require: [{ avoid: { node: 'big' }, for: 'primary' }] };
    const { commands } = play([
      hosts('n', 2),
      node('big', { capacity: { memory: '1Ti', disk: '1Ti' } }),
      ['a', 'b'].map((name) => mirror(name, ['n1*', 'big'], '16Gi', '10Gi', pinned)),
      rebalance(),
    ]);
    expect(commands.map(({ type, data }) => `${type} ${data.node}`)).toEqual([
      'start n2',
      'demote n1',
      'promote n2',
      'retire n1',
      'stop n1',
    ]);
  });

  test('plans again, within the rest of its budget, when a node that it was to fill is cordoned', () => {
    const { steps, commands } = play(
      [
        [policy({ maxMoves: 1 }), nodes('n', 4), apps('n1', [1, 1, 1, 1, 1, 1, 1, 1]), rebalance({ maxMoves: 5 })],
        [later('1m'), event('node.cordoned', { node: 'n3' }), event('node.cordoned', { node: 'n4' })],
      ],
      { takes: { move: '10m' } },
    );
    expect(plansIn(steps)).toHaveLength(2);
    expect(commands.length).toBeLessThanOrEqual(5);
    expect(new Set(commands.slice(1).map(({ data }) => data.to))).toEqual(new Set(['n2']));
  });

  test('ends, though every move fails', () => {
    const { cluster } = play([nodes('n', 2), apps('n1', [2, 2]), rebalance()], {
      fails: [{ type: 'move', node: 'n2' }],
    });
    expect(cluster.rebalance).toBeUndefined();
    expect(cluster.node('n1').copies.size).toBe(2);
  });
});

describe.each([1, 2, 3])('crowded cluster %i', (seed) => {
  const budget = [{}, { maxMoves: 12 }, { maxDisk: '600Gi' }][seed - 1];
  const takes = { start: '10m', retire: '3m', move: '1m', demote: '2s', promote: '5s' };
  const { ledger, steps, commands, cluster } = play([crowded(seed, 8, 48), rebalance(budget)], { takes });
  const [plan, ...others] = plansIn(steps);
  const sent = (...types) => commands.filter(({ type }) => types.includes(type));

  test('ends where its one plan said, at the cost that it said, within the budget', () => {
    expect(others).toEqual([]);
    expect(plan.after.score).toBeLessThan(0.8 * plan.before.score);
    expect(imbalanceOf(cluster)).toEqual(plan.after);
    expect([sent('start', 'move').length, sent('promote').length]).toEqual([plan.relocations, plan.handOvers]);
    expect(sent('start').reduce((sum, { data }) => sum + data.resources.disk, 0)).toBe(plan.disk);
    expect(plan.relocations + plan.handOvers).toBeLessThanOrEqual(budget.maxMoves ?? Number.POSITIVE_INFINITY);
    expect(plan.disk).toBeLessThanOrEqual(budget.maxDisk ? 600 * 2 ** 30 : Number.POSITIVE_INFINITY);
  });

  test('never overfills a node or breaches a reserve anew, and a loaded state decides the same at each step', () => {
    const replayed = new Cluster('default');
    const faults = () =>
      [...replayed.nodes.values()].flatMap((one) => (one.overfilled || one.breachesReserve ? one.name : []));
    let atFirst: string[] | undefined;
    for (const { entry, hash } of ledger) {
      if (entry.kind === 'decision') {
        atFirst ??= faults();
        const cold = restore(snapshot(replayed));
        expect(asJson(new Allocator(cold).decide(nextHead(cold, cold.head.time)))).toEqual(asJson(entry.steps));
      }
      evolve(replayed, { entry: asJson(entry), hash });
      if (atFirst) expect(atFirst).toEqual(expect.arrayContaining(faults()));
    }
  });
});

test('a second request does nothing, unless the budget cut the first short', () => {
  const twice = (budget) => plansIn(play([crowded(4, 6, 24), rebalance(budget), rebalance(budget)]).steps)[1];
  expect(twice({})).toMatchObject({ relocations: 0, handOvers: 0 });
  const second = twice({ maxMoves: 2 });
  expect(second.after.score).toBeLessThan(second.before.score);
});

test('a long search takes several decisions, and a failure is repaired between two of them', () => {
  const worker = new Worker();
  const now = START + 3_600_000;
  const [failure, ...events] = stamped([event('node.failed', { node: 'n0' }), crowded(5, 16, 120), rebalance()]);
  const decide = () =>
    worker.decide(now) && worker.drain().flatMap(({ entry }) => (entry.steps ?? []).map(({ type }) => type));
  for (const one of events) worker.take({ event: one }, Date.parse(one.time));
  while (!decide().includes('rebalance.sketched'));
  worker.take({ event: { ...failure, time: undefined } }, now);
  const repair = decide();
  expect(repair).toEqual(expect.arrayContaining(['fence', 'move']));
  expect(repair.filter((type) => type.startsWith('rebalance.'))).toEqual([]);
  while (decide());
  expect(worker.machines.get('default').cluster.rebalanced.plan.relocations).toBeGreaterThan(0);
});

test('a large cluster is searched in slices of nodes, which together even it out', () => {
  const all = Array.from({ length: 60 }, (_, i) => `n${i + 1}`);
  const workloads = Array.from({ length: 110 }, (_, i) => [
    deploy(`w${i}`, { replicas: 40 }),
    on(`w${i}`, ...all.slice(0, 40)),
  ]);
  const { steps, cluster } = play([nodes('n', 60, { capacity: { cpu: 128 } }), workloads, rebalance()]);
  const slices = steps.filter(({ type }) => type === 'rebalance.searched').map(({ data }) => data.nodes);
  expect(slices.length).toBeGreaterThan(1);
  expect(slices.flat().sort()).toEqual(all.toSorted());
  expect(plansIn(steps)).toHaveLength(1);
  expect(imbalanceOf(cluster).score).toBeLessThan(0.03);
});

test.each([
  ['nothing', () => []],
  ['an undeploy', ({ workload }) => [event('undeploy.requested', { workload, deleteData: true })]],
  ["the removal of a step's target", ({ to }) => [event('node.removed', { node: to })]],
])('a later slice is searched as a loaded state would search it, after %s', (_, upset) => {
  const worker = new Worker();
  const now = START + 3_600_000;
  const machines = Array.from({ length: 2000 }, (_, i) => mirror(`vm${i}`, [`n${1 + (i % 97)}*`, `n${98 + (i % 89)}`]));
  const others = apps('n1', Array(100).fill(1));
  const take = (events, source) => {
    for (const one of stamped(events))
      expect(worker.take({ event: { ...one, source, time: undefined } }, now).status).toBe('accepted');
  };
  take([hosts('n', 200, { capacity: { cpu: 128, memory: '256Gi', disk: '1Ti' } }), machines, others], 'setup');
  while (worker.decide(now));
  take([event('rebalance.requested', { maxMoves: 500 })], 'operator');
  const { cluster } = worker.machines.get('default');
  while (cluster.rebalance.searched.length === 0) worker.decide(now);
  const { steps } = cluster.rebalance;
  take(upset(steps.find(({ to }) => cluster.node(to).copies.size === 0)), 'upset');
  const searches = [];
  while (!cluster.rebalanced) {
    const cold = restore(snapshot(cluster));
    const expected = new Allocator(cold).decide(nextHead(cold, cold.head.time));
    worker.drain();
    worker.decide(now);
    const decided = worker.drain().flatMap(({ entry }) => entry.steps);
    expect(asJson(decided)).toEqual(asJson(expected));
    searches.push(...decided.filter(({ type }) => type === 'rebalance.searched'));
  }
  expect(searches).toHaveLength(1);
});
