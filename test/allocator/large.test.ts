// Large workloads and batches take paths that small ones do not: baselines, private views and decisions that are full.
import { expect, test } from 'vitest';
import { Allocator } from '../../src/allocator/allocator.ts';
import { Cluster } from '../../src/cluster/cluster.ts';
import { evolve, nextHead } from '../../src/cluster/evolve.ts';
import { restore, snapshot } from '../../src/cluster/snapshot.ts';
import { deploy, event, later, nodes, play } from '../support/play.ts';
import { about, cores, store } from './story.ts';

test('each decision about large workloads is what a loaded state decides', () => {
  const { ledger, commands, cluster } = play(
    [
      ['a', 'b', 'c'].map((zone) => nodes(zone, 20, cores(48, { zone }))),
      [
        deploy('web', { replicas: 1100 }),
        store('db', { replicas: 30, primaries: 1 }),
        deploy('log', { replicas: 'all' }),
      ],
      [later('10m'), about('node.failed', 'a1'), later('10m'), about('node.recovered', 'a1')],
      [later('10m'), about('drain.requested', 'b2'), deploy('web', { replicas: 1100, revision: 2, maxDisrupted: 500 })],
      [later('10m'), event('zone.lost', { zone: 'c' }), later('10m'), event('zone.restored', { zone: 'c' })],
      [later('1h'), deploy('web', { replicas: 700, revision: 2 })],
    ],
    { takes: { start: '5s', update: '5s' } },
  );
  expect(new Set(commands.map(({ data }) => data.reason))).toEqual(
    new Set([
      'missing',
      'vacant',
      'failover',
      'node-recovered',
      'node-failed',
      'stale',
      'spread',
      'drain',
      'revision',
      'zone-lost',
      'surplus',
    ]),
  );
  expect(cluster.workload('web').copies.size).toBe(700);
  const replayed = new Cluster('default');
  for (const sealed of ledger) {
    if (sealed.entry.kind === 'decision') {
      const cold = restore(snapshot(replayed));
      const decided = new Allocator(cold).decide(nextHead(cold, cold.head.time));
      expect(JSON.stringify(decided), `at ${sealed.entry.position}`).toBe(JSON.stringify(sealed.entry.steps));
    }
    evolve(replayed, sealed);
  }
});

test('a worker fires the timers of clusters that have had no event since', () => {
  const failing = (subject) =>
    [...nodes('n', 2), store('db', { replicas: 2 }), later('1m'), about('node.failed', 'n1')].map((one) => ({
      ...one,
      subject,
    }));
  const { ledger } = play([failing('x'), failing('y'), later('1h'), nodes('n', 1)]);
  const ticks = ledger
    .filter(({ entry }) => entry.kind === 'tick')
    .map(({ entry }) => [entry.cluster, entry.time.slice(11, 16)]);
  expect(ticks).toEqual([
    ['x', '00:06'],
    ['y', '00:07'],
  ]);
});

test('a node that changes its zone after a replica has left it no longer counts for that workload', () => {
  const zoned = (zone) => nodes(zone, 6, { zone });
  const nudges = Array.from({ length: 5 }, () => [later('1m'), about('node.uncordoned', 'b1')]);
  const { commands } = play([
    [zoned('a'), zoned('b'), deploy('web', { replicas: 8 }), nudges],
    [later('1m'), event('move.requested', { workload: 'web', node: 'a1', to: 'a5' })],
    [later('1m'), nodes('a', 1, { zone: 'b' })],
    [later('1m'), about('node.failed', 'a2')],
  ]);
  expect(commands.slice(9).map(({ data, why }) => [data.to, why.spread.zone])).toEqual([['a6', 3]]);
});
