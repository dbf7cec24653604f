// plan, capacity and explain share a copy of the live cluster. What one of them tries must not show in another.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { deploy, nodes, on, policy } from '../support/play.ts';
import { jsonLines, scratchFile, startServe } from '../support/serve.ts';

let serve: Awaited<ReturnType<typeof startServe>>;

beforeAll(async () => {
  serve = await startServe();
  const disks = ['a', 'b'].flatMap((name) => [
    deploy(name, { replicas: 1, stateful: true, resources: { cpu: 2, disk: '10Gi' } }),
    on(name, 'n1'),
  ]);
  const events = [policy({ frozen: true }), nodes('n', 2, { capacity: { cpu: 4, disk: '20Gi' } }), disks];
  await serve.allot(['publish', '-'], { input: jsonLines([...events, policy({ frozen: false })].flat(2)) });
});

const rebalance = ['send', 'rebalance.requested', '--plan'];

test('the plan of a rebalance has its moves, its data and each part of the score', async () => {
  const { stdout } = await serve.allot(rebalance);
  expect(stdout).toMatch(/^\+ start [ab]\/1 on n2 +# that evens out the load$/m);
  expect(stdout).toContain('Rebalance: 1 replica to move, 0 hand-overs, 10Gi to copy.');
  expect(stdout).toMatch(/^imbalance +1\.000 +0\.000\n +cpu +0\.500 +0\.000\n +disk +0\.500 +0\.000$/m);
});

test.each([
  ['a rebalance', () => rebalance],
  ['a loss', () => ['capacity', '--without', 'node=n1']],
  ['a count', () => ['capacity', scratchFile('shape.yaml', 'resources: { cpu: 1 }')]],
])('%s leaves no trace', async (_, trial) => {
  const printed = async (args) => (await serve.allot([...args, '--json'])).stdout;
  const look = async () => [
    await printed(['explain', 'a']),
    await printed(['status']),
    readFileSync(join(serve.data, 'ledger.jsonl'), 'utf8'),
  ];
  const [before, first] = [await look(), await printed(trial())];
  expect(await look()).toEqual(before);
  const timeless = (json) => ({ ...JSON.parse(json), steps: JSON.parse(json).steps?.map(({ command }) => command) });
  expect(timeless(await printed(trial()))).toEqual(timeless(first));
});
