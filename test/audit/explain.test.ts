import { expect, test } from 'vitest';
import { explain } from '../../src/audit/explain/explain.ts';
import { snapshot } from '../../src/cluster/snapshot.ts';
import { deploy, event, later, node, nodes, on, play, stamped } from '../support/play.ts';
import { allot, scratchFile } from '../support/serve.ts';

const sized = (name, memory) => node(name, { capacity: { memory } });

test('a waiting workload accounts for every node, and names the nearest change', () => {
  const { machine } = play([
    sized('n1', '3Gi'),
    sized('n2', '512Mi'),
    sized('n3', '8Gi'),
    sized('n4', '8Gi'),
    event('node.cordoned', { node: 'n4' }),
    deploy('db', { replicas: 2, stateful: true, resources: { memory: '4Gi' } }),
  ]);
  const { verdict, options } = explain(machine.allocator, { name: 'db' });
  expect(verdict[0]).toMatch(/^db has 1 of 2 replicas ready, waiting since .*: no room\.$/);
  expect(options.causes).toEqual({ memory: 2, 'shares-node': 1, cordoned: 1 });
  expect(options.refusals[0]).toEqual({ node: 'n1', cause: 'memory', detail: 'needs 4Gi, 3Gi free' });
  expect(options.nearest.slice(0, 2)).toEqual(['uncordon n4', '1Gi more memory on n1']);
});

test('a blocked drain is explained by the replica that cannot leave', () => {
  const { machine } = play([node('n1'), deploy('web'), on('web', 'n1'), event('drain.requested', { node: 'n1' })]);
  const { verdict, replicas, options } = explain(machine.allocator, { name: 'web' });
  expect(verdict[1]).toMatch(/^1 cannot leave/);
  expect(replicas[0].outlook).toBe('to leave: its node is drained');
  expect(options).toMatchObject({ question: 'a new place for web/0', nearest: ['a new node with cpu 1'] });
});

test("a replica's own node is ranked with the others, and asking changes nothing", () => {
  const { machine, cluster } = play([nodes('n', 3), deploy('web', { replicas: 2 })]);
  const before = [...snapshot(cluster)];
  const { candidates } = explain(machine.allocator, { name: 'web/1' }).options;
  expect(candidates.map((one) => `${one.node} ${one.behindOn}`)).toEqual([
    'n2 undefined',
    'n3 name',
    'n1 spread by node',
  ]);
  expect([...snapshot(cluster)]).toEqual(before);
  expect(() => explain(machine.allocator, { name: 'web/7' })).toThrow('"web" has no replica 7; it has 0, 1');
  expect(() => explain(machine.allocator, { name: 'wbe' })).toThrow('did you mean "web"?');
});

test('--at shows the candidates at the very step that placed a replica', async () => {
  const events = stamped([
    nodes('n', 3),
    deploy('a'),
    deploy('b'),
    on('a', 'n1'),
    on('b', 'n1'),
    later('1m'),
    event('node.failed', { node: 'n1' }),
    later('1m'),
    node('n4'),
  ]);
  const file = scratchFile('events.jsonl', events.map((one) => JSON.stringify(one)).join('\n'));
  const { stdout } = await allot(['explain', 'b/0', '--from', file, '--at', '2030-01-01T00:02:00Z', '--json']);
  const { question, candidates, causes } = JSON.parse(stdout).optionsThen;
  // By then `a` had moved to n2, in the same decision.
  expect([question, candidates.map((one) => one.node), causes]).toEqual([
    'a new place for b/0',
    ['n3', 'n2'],
    { down: 1 },
  ]);
});
