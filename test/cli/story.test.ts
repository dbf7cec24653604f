import { expect, test } from 'vitest';
import { deploy, event, later, nodes, on, stamped } from '../support/play.ts';
import { allot, jsonLines } from '../support/serve.ts';

const failure = event('node.failed', { node: 'n1' });

test.each([
  ['at the time of the deploy', [failure], true],
  ['later', [later('1m'), failure], false],
  ['of an adopted replica', [on('web', 'n1'), failure], false],
])('a failure %s: advice about times is given only if nothing had started', async (_, rest, advises) => {
  const input = jsonLines(stamped([nodes('n', 2), deploy('web'), rest]));
  const { status, stdout } = await allot(['simulate', '-'], { input });
  expect([status, stdout.includes('give the later ones a "time"')]).toEqual([0, advises]);
});

test('an empty file is pointed out', async () => {
  const { status, stderr } = await allot(['simulate', '-'], { input: '' });
  expect([status, stderr]).toEqual([0, 'allot: stdin holds no events\n']);
});
