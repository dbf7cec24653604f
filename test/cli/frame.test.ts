import { truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { plain, table } from '../../src/cli/text.ts';
import { VERBS } from '../../src/cli/verbs.ts';
import { LIMITS } from '../../src/contract/limits.ts';
import { allot, jsonLines, scratchFile, start } from '../support/serve.ts';

test('--help lists every verb, and loads no library but its parser', async () => {
  const { status, stdout, stderr } = await allot(['--help'], { env: { NODE_DEBUG: 'esm' } });
  expect([status, VERBS.filter(({ name }) => !stdout.includes(`\n  ${name} `))]).toEqual([0, []]);
  expect(stderr).toContain('allot.js');
  expect(stderr).not.toMatch(/node_modules\/(?!commander)/);
});

test.each([
  [['stauts'], 2, "allot: unknown command 'stauts'\n(Did you mean status?)\n"],
  [['status', '--limit', 'x'], 2, expect.stringContaining('whole number')],
  [['status', '--from', 'none\x1b[2J'], 1, 'allot: cannot read none\\u001b[2J: no such file or directory\n'],
  [['send', 'node.failed', 'node=a', '--at', '3'], 1, 'allot: --at and --from need --plan\n'],
])('%j fails in few words', async (args, status, stderr) =>
  expect(await allot(args)).toEqual({ status, stdout: '', stderr }),
);

test('a password in ALLOT_URL is refused, and not repeated', async () => {
  const { status, stderr } = await allot(['status'], { env: { ALLOT_URL: 'http://me:hunter2@127.0.0.1' } });
  expect([status, stderr.includes('no user or password'), stderr.includes('hunter2')]).toEqual([1, true, false]);
});

test('a reader that leaves early is no failure', async () => {
  const { child, done } = start(['spec', 'openapi']);
  child.stdout.destroy();
  expect(await done).toMatchObject({ status: 0, stderr: '' });
});

test('names stay text in a terminal', async () => {
  expect(plain('a\x1b]0;b\x07\u202ec\n')).toBe('a\\u001b]0;b\\u0007\\u202ec\\u000a');
  expect(
    table(
      ['NAME', 'N'],
      [
        ['a\tb', 10],
        ['c', 2],
      ],
    ),
  ).toEqual(['NAME       N', 'a\\u0009b  10', 'c          2']);
  const input = jsonLines([{ type: 'node.joined', data: { node: 'a\u202eb', capacity: {} } }]);
  for (const options of [[], ['--json']]) {
    expect((await allot(['status', '--from', '-', ...options], { input })).stdout).toContain('a\\u202eb');
  }
});

function sparse(name, bytes) {
  const path = scratchFile(name, '');
  truncateSync(path, bytes);
  return path;
}

test.each([
  ['too long', () => sparse('e.jsonl', 8 * LIMITS.fileBytes), 'limit of 256MiB'],
  ['too many events', () => scratchFile('e.jsonl', '{}\n'.repeat(3 * LIMITS.eventsInFile)), '2000000 items at most'],
  ['one endless event', () => scratchFile('e.jsonl', `{"a":[${'{},'.repeat(1e7)}{}]}`), 'limit of 256KiB'],
  ['nothing but depth', () => scratchFile('e.json', '['.repeat(3e7)), 'nested more than 32'],
  ['deep YAML', () => scratchFile('e.yaml', '['.repeat(LIMITS.yamlBytes)), 'nested more than 32'],
])('a file that is %s is refused within a small heap', async (_, make, message) => {
  const refused = await allot(['status', '--from', make()], { env: { NODE_OPTIONS: '--max-old-space-size=256' } });
  expect(refused).toEqual({ status: 1, stdout: '', stderr: expect.stringContaining(message) });
});
