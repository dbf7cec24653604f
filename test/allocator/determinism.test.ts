// The indexes and watches are accelerators: with them or without, a state decides the same.
import { describe, expect, test } from 'vitest';
import { Allocator } from '../../src/allocator/allocator.ts';
import { choose } from '../../src/allocator/choice/choose.ts';
import { compareRanks, Ranking } from '../../src/allocator/choice/ranking.ts';
import { Request } from '../../src/allocator/choice/request.ts';
import { standings } from '../../src/allocator/choice/standings.ts';
import { Cluster } from '../../src/cluster/cluster.ts';
import { evolve, nextHead } from '../../src/cluster/evolve.ts';
import { byName } from '../../src/cluster/node.ts';
import { restore, snapshot } from '../../src/cluster/snapshot.ts';
import { randomHistory, seeds } from '../support/histories.ts';
import { deploy, later, node, play } from '../support/play.ts';

const asJson = (value) => JSON.parse(JSON.stringify(value));

/** No decision may depend on the order in which nodes and workloads came to be known. */
function loadedBackwards(cluster) {
  const [nodes, workloads] = [cluster.nodes, cluster.workloads].map((map) => new Map([...map].reverse()));
  return restore(snapshot(Object.assign(new Cluster(cluster.name), cluster, { nodes, workloads })));
}

function fullScan(request) {
  const ranking = new Ranking(request);
  const unrefused = [...request.cluster.nodes.values()].filter((node) => !request.refusal(node));
  return unrefused.sort((a, b) => compareRanks(ranking.of(a), ranking.of(b)) || byName(a, b));
}

/** These hold rare turns: an heir's node fills up, a rule about roles appears, a removed node's replica meets a spare. */
const TELLING = [8859, 9306, 9418];

describe.each([...seeds(12), ...TELLING])('history %i', (seed) => {
  test('a state loaded from a snapshot decides what the live one did, and is idle when it was', () => {
    const { events, executor } = randomHistory(seed);
    const { ledger, steps, cluster: live } = play(events, executor);
    expect(steps.filter(({ type }) => type === 'allocator.failed')).toEqual([]);
    const replayed = new Cluster('default');
    for (const [i, sealed] of ledger.entries()) {
      evolve(replayed, { entry: asJson(sealed.entry), hash: sealed.hash });
      const next = ledger[i + 1]?.entry;
      // The simulation decides until there is nothing left, before its clock moves on.
      if (next?.kind !== 'decision' && next?.time === sealed.entry.time) continue;
      const cold = loadedBackwards(replayed);
      const decided = new Allocator(cold).decide(nextHead(cold, cold.head.time));
      expect(asJson(decided), `after position ${i + 1}`).toEqual(asJson(next?.steps ?? []));
    }
    expect([...snapshot(restore(snapshot(replayed)))].map(JSON.parse)).toEqual([...snapshot(live)].map(JSON.parse));
  });

  test('the indexed chooser picks what a full scan picks, and ranks the others as that does', () => {
    const { events, executor } = randomHistory(seed);
    const cluster = new Cluster('default');
    const allocator = new Allocator(cluster);
    let found = 0;
    for (const sealed of play(events, executor).ledger) {
      evolve(cluster, sealed);
      if (sealed.entry.position % 7 !== 0) continue;
      for (const { survey } of allocator.context.cases.values()) {
        for (const terms of [{}, { failure: true }, { role: 'rules' }, { optional: true, replacing: survey.kept[0] }]) {
          const chosen = choose(new Request(survey, terms))?.node.name;
          const request = new Request(survey, terms);
          const scanned = fullScan(request);
          const ranked = [...standings(request, new Ranking(request))].map(({ node }) => node.name);
          expect([chosen, ranked], `at position ${cluster.head.position}`).toEqual([
            scanned.find((node) => request.admits(node))?.name,
            scanned.map(({ name }) => name),
          ]);
          if (chosen) found++;
        }
      }
    }
    expect(found).toBeGreaterThan(10);
  });
});

test('a deploy that only spells its size otherwise is followed as a loaded state would follow it', () => {
  const resources = { cpu: 1, memory: 0 };
  const { commands } = play([node('n1'), deploy('web'), later('1m'), deploy('web', { replicas: 2, resources })]);
  expect(commands.map(({ type, data }) => [type, data.resources])).toEqual([
    ['start', { cpu: 1 }],
    ['start', resources],
  ]);
});

test.each([
  [[{ with: 'db' }, { with: { tier: 'back' }, per: 'zone' }]],
  [[{ with: { tier: 'back' }, per: 'zone' }, { with: 'db' }]],
])('a follower with the rules %j is given room on the very node', (require) => {
  const { commands } = play([
    [node('a', { capacity: { cpu: 64 } }), node('b', { capacity: { cpu: 2, gpu: 1 } })],
    deploy('db', { labels: { tier: 'back' } }),
    deploy('agent', { resources: { gpu: 1 }, require }),
  ]);
  expect(commands.map(({ data }) => `${data.workload} ${data.node}`)).toEqual(['db b', 'agent b']);
});
