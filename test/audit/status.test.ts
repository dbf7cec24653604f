import { expect, test } from 'vitest';
import { statusOf } from '../../src/audit/status/status.ts';
import { Cluster } from '../../src/cluster/cluster.ts';
import { evolve } from '../../src/cluster/evolve.ts';
import { deploy, event, later, node, nodes, on, play } from '../support/play.ts';

const kindsOf = (cluster) => statusOf(cluster).problems.map(({ kind }) => kind);

test('a node that is being cleared for a replica is not called overfilled', () => {
  const web = deploy('web', { replicas: 2, resources: { cpu: 3 } });
  const { ledger, commands } = play([nodes('n', 2), web, later('1m'), deploy('big', { resources: { cpu: 6 } })]);
  const cluster = new Cluster('default');
  const seen = ledger.flatMap((sealed) => {
    evolve(cluster, sealed);
    return kindsOf(cluster);
  });
  expect(commands.map(({ data }) => data.reason)).toContain('make-room');
  expect(seen).not.toContain('overfilled');
});

test('one that has shrunk is', () => {
  const { cluster } = play([node('n1'), deploy('web'), on('web', 'n1'), node('n1', { capacity: { cpu: '250m' } })]);
  expect(statusOf(cluster).problems).toMatchObject([{ kind: 'overfilled', node: 'n1', resources: { cpu: 0.75 } }]);
});

test('a drain with nowhere to go is blocked, is a deficit, and can be forced or called off', () => {
  const { cluster } = play([node('n1'), deploy('web'), on('web', 'n1'), event('drain.requested', { node: 'n1' })]);
  const [blocked, deficit] = statusOf(cluster).problems;
  expect(deficit).toMatchObject({ kind: 'deficit', count: 1, resources: { cpu: 1 } });
  expect(blocked.remedies.map(({ run }) => run)).toEqual([
    'allot explain web',
    'allot send drain.requested node=n1 force=true',
    'allot send node.uncordoned node=n1',
  ]);
});
