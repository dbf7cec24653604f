import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { deploy, event, later, nodes, stamped } from '../support/play.ts';
import { allot, scratchFile } from '../support/serve.ts';

const events = stamped([
  nodes('n', 2),
  deploy('web'),
  event('node.failed', { node: 'n9' }),
  later('90s'),
  event('node.failed', { node: 'n1' }),
]);
const file = scratchFile('events.jsonl', events.map((one) => JSON.stringify(one)).join('\n'));

test('the trace has every event, command, answer and notice in order, and is the same each time', async () => {
  const args = ['simulate', file, '--trace', '--takes', 'move=5s'];
  const { stdout } = await allot(args);
  expect(
    stdout
      .trim()
      .split('\n')
      .map(JSON.parse)
      .map(({ time, type }) => `${time.slice(14, 19)} ${type}`),
  ).toEqual([
    '00:00 node.joined',
    '00:00 node.joined',
    '00:00 deploy.requested',
    '00:00 event.rejected',
    '00:00 start',
    '00:00 command.succeeded',
    '01:30 node.failed',
    '01:30 move',
    '01:35 command.succeeded',
  ]);
  expect((await allot(args)).stdout).toBe(stdout);
});

test('without --trace it tells the story', async () => {
  const { stdout } = await allot(['simulate', file]);
  expect(stdout).toContain('After 1m30s\n  * node n1 fails\n    -> move web/0 from n1 to n2: its node failed\n');
  expect(stdout).toContain('4 events (*) led to 2 commands (->) (1 start, 1 move). 1 rejected (!).');
});

test('--ledger writes a sound ledger, and never over an existing one', async () => {
  const ledger = `${file}.ledger`;
  await allot(['simulate', file, '--ledger', ledger]);
  const written = readFileSync(ledger, 'utf8');
  expect((await allot(['verify', ledger])).status).toBe(0);
  expect(await allot(['simulate', file, '--ledger', ledger])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('exists'),
  });
  expect(readFileSync(ledger, 'utf8')).toBe(written);
});

test.each([
  ['--takes', 'strat=5s', 'did you mean "start"?'],
  ['--takes', 'start=5', 'is not a duration'],
  ['--fails', 'start', 'start@node-1'],
])('%s %s is refused', async (option, value, message) => {
  expect(await allot(['simulate', file, option, value])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});
