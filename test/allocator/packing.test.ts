import { expect, test } from 'vitest';
import { Dice } from '../../src/allocator/numbers/dice.ts';
import { deploy, nodes, play } from '../support/play.ts';

const sized = (sizes, spec = () => ({})) => sizes.map((cpu, i) => deploy(`w${i}`, { resources: { cpu }, ...spec(i) }));
const bins = (count, cpu) => nodes('n', count, { capacity: { cpu } });
const waiting = ({ workloads }) => [...workloads.values()].filter((one) => one.waiting).map(({ name }) => name);
const nodesOf = (cluster, name) => [...cluster.workload(name).copies].map((copy) => copy.node.name);

test('a batch that the least-filled choice would not fit is rearranged before anything starts', () => {
  const { commands, cluster } = play([bins(2, 6), sized([3, 3, 2, 2, 2])]);
  expect(commands.map(({ type }) => type)).toEqual(Array(5).fill('start'));
  expect(nodesOf(cluster, 'w0')).toEqual(nodesOf(cluster, 'w1'));
});

test('no replica is left out for later ones, though more would fit without it', () => {
  const { cluster } = play([bins(1, 6), sized([5, 2, 2, 2], (i) => ({ priority: i === 0 ? 1 : 0 }))]);
  expect(waiting(cluster)).toEqual(['w1', 'w2', 'w3']);
});

test('as many are added as fit, in their order', () => {
  expect(waiting(play([bins(2, 6), sized([3, 3, 2, 2, 2, 2])]).cluster)).toEqual(['w5']);
});

test.each([
  ['match', (i) => (i < 2 ? { require: [{ match: { node: `n${i + 1}` } }] } : {})],
  ['apart', (i) => (i === 0 ? { require: [{ apart: 'w1' }] } : {})],
  ['exclusive', (i) => ({ owner: i === 0 ? 'a' : 'b', exclusive: i === 0 })],
])('a packing that would break a rule is not taken: %s', (_, spec) => {
  const { cluster } = play([bins(2, 6), sized([3, 3, 2, 2, 2], spec)]);
  expect(nodesOf(cluster, 'w0')).not.toEqual(nodesOf(cluster, 'w1'));
  expect(waiting(cluster)).not.toEqual([]);
});

test.each([1, 2, 3])('nodes that were each cut into three, in two resources, are filled exactly again (%i)', (seed) => {
  const dice = new Dice(seed);
  const cut = () => {
    const [a, b] = [25 + dice.below(15), 25 + dice.below(15)];
    return [a, b, 100 - a - b];
  };
  const items = Array.from({ length: 12 }).flatMap(() => {
    const memory = cut();
    return cut().map((cpu, i) => ({ cpu, memory: `${memory[i]}Gi` }));
  });
  const { commands, cluster } = play([
    nodes('n', 12, { capacity: { cpu: 100, memory: '100Gi' } }),
    items.map((resources, i) => deploy(`w${i}`, { resources })),
  ]);
  expect(commands.map(({ type }) => type)).toEqual(Array(36).fill('start'));
  expect([...cluster.nodes.values()].filter((node) => node.overfilled)).toEqual([]);
});
