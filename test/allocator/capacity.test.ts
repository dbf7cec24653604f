import { describe, expect, test } from 'vitest';
import { capacityQuestion } from '../../src/contract/api/capacity.ts';
import { capacityOf } from '../../src/simulator/capacity.ts';
import { deploy, event, node, nodes, on, play, policy } from '../support/play.ts';
import { allot, jsonLines, scratchFile } from '../support/serve.ts';

const ask = (events, question) => capacityOf(play(events).cluster, capacityQuestion.parse(question));
const cores = (cpu, spec) => ({ resources: { cpu }, ...spec });
const MIRROR = { stateful: true, replicas: 2, primaries: 1, primaryResources: { memory: '4Gi' } };

describe('counting', () => {
  test('counts whole workloads beside what runs, and says what stopped it on each node', () => {
    const events = [nodes('n', 3), deploy('web', cores(5)), on('web', 'n1'), event('node.cordoned', { node: 'n3' })];
    expect(ask(events, { shape: cores(2, { replicas: 2 }) })).toMatchObject({
      fits: 2,
      stoppedBy: 'no-room',
      refusals: { cordoned: 1, cpu: 2 },
      nodes: [
        { node: 'n1', cause: 'cpu' },
        { node: 'n2', cause: 'cpu' },
        { node: 'n3', cause: 'cordoned' },
      ],
    });
  });

  test('preempts nothing', () => {
    expect(ask([node('n1'), deploy('web', cores(8))], { shape: cores(1, { priority: 10 }) }).fits).toBe(0);
  });

  test('each workload is its own owner, unless the shape names one', () => {
    expect(ask(nodes('n', 2), { shape: cores(1, { exclusive: true }) }).fits).toBe(2);
    expect(ask(nodes('n', 2), { shape: cores(1, { exclusive: true, owner: 'team' }) }).fits).toBe(16);
  });

  test('keeps the failover reserve, and the placements can be adopted as they are', () => {
    const { fits, placements } = ask(nodes('n', 5), { shape: MIRROR, placements: true });
    expect(fits).toBeGreaterThanOrEqual(28);
    expect(ask([nodes('n', 5), policy({ failoverReserve: false })], { shape: MIRROR }).fits).toBe(40);
    const adopted = placements.map(([primary, standby], i) => [
      deploy(`vm${i}`, { ...MIRROR, resources: {} }),
      on(`vm${i}`, `${primary}*`, standby),
    ]);
    const { cluster, commands } = play([nodes('n', 5), adopted]);
    expect(commands).toEqual([]);
    expect([...cluster.nodes.values()].filter((one) => one.overfilled || one.breachesReserve)).toEqual([]);
  });

  const tiered = {
    shape: { resources: { cpu: 1, memory: '20Gi' } },
    shrinkTo: { resources: { cpu: '500m', memory: '4Gi' } },
  };

  test('shrinks only the limiting resource, and no further than it must', () => {
    expect(ask(nodes('n', 2), tiered).tiers.map(({ resources, count }) => [count, resources])).toEqual([
      [2, { cpu: 1, memory: 20 * 2 ** 30 }],
      [2, { cpu: 1, memory: 12 * 2 ** 30 }],
    ]);
  });

  test.each([1, 2, 3, 4, 5])('a limit of %i counts all tiers together', (limit) => {
    expect(ask(nodes('n', 2), { ...tiered, limit }).fits).toBe(Math.min(limit, 4));
  });

  test.each([
    [{ shape: {} }, 'takes no resources'],
    [{ shape: { primaryResources: { cpu: 1 } } }, 'takes no resources'],
    [{ shape: cores(1), shrinkTo: cores(0) }, 'to shrink to takes no resources'],
    [{ shape: cores(1), shrinkTo: cores(2) }, 'more resources.cpu than the shape: 2 against 1'],
    [{ shape: cores(1, { replicas: 'all' }) }, 'as a count'],
    [{ without: [{ node: 'n9' }] }, 'unknown node "n9"'],
    [{}, 'give a shape'],
  ])('refuses %j', (question, message) => {
    expect(() => ask(nodes('n', 2), question)).toThrow(message);
  });
});

describe('a loss', () => {
  const zones = ['a', 'b'].map((zone) => node(`${zone}1`, { zone }));

  test('is survived if everything runs again, and what fits is counted afterwards', () => {
    const answer = ask([zones, deploy('web', cores(2, { replicas: 2 }))], {
      shape: cores(1),
      without: [{ node: 'a1' }],
    });
    expect(answer).toMatchObject({ fits: 4, loss: { nodes: ['a1'], survives: true, harmed: [] } });
  });

  test('is played under the policy for lost zones, even in a frozen cluster', () => {
    const events = [zones, deploy('web', cores(4, { replicas: 2 })), on('web', 'a1', 'b1'), policy({ frozen: true })];
    const without = [{ zone: 'a' }];
    expect(ask(events, { without }).loss.harmed).toEqual([
      { workload: 'web', replicas: 1, primaries: 0, dataLost: false, reason: 'held' },
    ]);
    expect(ask([events, policy({ zoneLoss: 'fill' })], { without }).loss.survives).toBe(true);
  });

  test('names the data that goes with it', () => {
    const events = [zones, deploy('db', { stateful: true, replicas: 1 }), on('db', 'a1')];
    expect(ask(events, { without: [{ node: 'a1' }] }).loss.harmed).toMatchObject([{ workload: 'db', dataLost: true }]);
  });
});

describe('allot capacity', () => {
  const from = [
    '--from',
    scratchFile('cluster.jsonl', jsonLines([...nodes('n', 2), deploy('web', cores(6, { replicas: 2 }))])),
  ];
  const shape = scratchFile('shape.yaml', 'resources: {cpu: 1, memory: 2Gi}\n');

  test('prints the count, the tiers and what stopped it', async () => {
    const { status, stdout } = await allot(['capacity', shape, ...from]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/^4 more workloads fit\.\n.*No room for the next on 2 nodes: cpu 2\n/s);
  });

  test('exits 1 if the cluster does not survive', async () => {
    const { status, stdout } = await allot(['capacity', '--without', 'node=n1', ...from]);
    expect([status, stdout.split('\n')[0]]).toEqual([1, 'The cluster does not survive the loss of 1 node.']);
  });

  test.each(['0', '-1', '1.5', 'many'])('refuses the limit %s', async (limit) => {
    const { status, stderr } = await allot(['capacity', shape, `--limit=${limit}`, ...from]);
    expect([status, stderr]).toEqual([2, expect.stringContaining('whole number from 1')]);
  });
});
