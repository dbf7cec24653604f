import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { csvOf } from '../../src/audit/csv.ts';
import { Author } from '../projector/histories.ts';
import { allot, scratchDirectory, scratchFile, startServe } from '../support/serve.ts';
import { linesOf, randomEntries, storyEntries, textOf } from './ledgers.ts';

const entries = storyEntries();
const text = textOf(entries);
const file = scratchFile('ledger.jsonl', text);
const damaged = text.replace('"actor":"monitor"', '"actor":"mallory"');

/** A second cluster, long enough for a snapshot. */
function bulky() {
  const author = new Author();
  const workload = { workload: 'bulky', replicas: 0, payload: 'x'.repeat(60_000) };
  for (let i = 0; i < 80; i++) author.send('deploy.requested', workload, { cluster: 'bulky' });
  return author.worker.drain();
}

describe('offline', () => {
  test('verify exits 0 only for a sound ledger, however an editor saved it', async () => {
    const run = (input, ...more) => allot(['verify', '-', ...more], { input });
    expect((await run(`\uFEFF${linesOf(entries).join('\r\n\r\n')}`)).status).toBe(0);
    expect(await run(damaged)).toMatchObject({ status: 1, stdout: expect.stringContaining('NOT SOUND') });
    for (const input of ['', '{"type":"node.failed"}\n']) {
      expect(await run(input)).toMatchObject({ status: 1, stderr: expect.stringContaining('holds no ledger entry') });
    }
    expect(await run(text, '--cluster', 'defualt')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('did you mean "default"?'),
    });
  });

  test('history reads a pipe as it reads a file, and says where the history lies', async () => {
    const fromFile = await allot(['history', 'web', '--from', file]);
    expect(fromFile.stdout).toContain('sent by alice');
    expect(await allot(['history', 'web', '--from', '-'], { input: text })).toEqual(fromFile);
    expect((await allot(['history', '--from', file, '--at', '999'])).stderr).toContain(`to position ${entries.length}`);
  });

  test('export takes a part that is still a ledger, keeps damage as evidence, and overwrites nothing', async () => {
    const both = randomEntries(1, 30);
    const part = await allot(['export', '--from', '-', '--cluster', 'other', '--at', '5'], { input: textOf(both) });
    expect(part.stdout).toBe(textOf(both.filter(({ entry }) => entry.cluster === 'other' && entry.position <= 5)));
    expect(await allot(['export', '--from', '-'], { input: damaged })).toMatchObject({ status: 1, stdout: damaged });
    expect((await allot(['export', '--from', file, '-o', file])).stderr).toContain('exists already');
    const directory = scratchDirectory();
    expect((await allot(['export', '--from', file, '--at', '999', '-o', join(directory, 'out')])).status).toBe(1);
    expect(readdirSync(directory)).toEqual([]);
  });

  test('restore writes nothing of a damaged export', async () => {
    const data = scratchDirectory();
    const refused = await allot(['restore', '-', '--data', data], { input: damaged });
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining('does not match its hash') });
    expect([readFileSync(join(data, 'ledger.jsonl'), 'utf8'), existsSync(join(data, 'restoring'))]).toEqual([
      '',
      false,
    ]);
  });

  test('a refused restore leaves no directory of its own making', async () => {
    const data = join(scratchDirectory(), 'new');
    expect((await allot(['restore', '-', '--data', data], { input: damaged })).stderr).toContain('Nothing was changed');
    expect(existsSync(data)).toBe(false);
  });

  test.each([
    [['export', '--from', file, '-o', join(file, 'out')], /^allot: cannot write .*out: not a directory\n$/],
    [['verify', scratchDirectory()], /^allot: cannot read .*: it is a directory\n$/],
    [['replay', file, '--since', '15', '--at', '12'], /--since is after --at/],
  ])('a wrong path or span is refused in words (%#)', async (args, message) => {
    expect(await allot(args)).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
  });

  test('replay names the place of a fault in the policy', async () => {
    const policy = scratchFile('policy.yaml', 'statefullGrace: 1m\n');
    expect((await allot(['replay', file, '--policy', policy])).stderr).toMatch(/policy.yaml: .*"statefulGrace"/);
  });
});

test.each([
  ['=1+1', "'=1+1"],
  ['+1', "'+1"],
  ['-1', "'-1"],
  ['@SUM(A1)', "'@SUM(A1)"],
  [' =1', "' =1"],
  ['＝1', "'＝1"],
  ['a;=1', `"a;'=1"`],
  ['a,"b"', '"a,""b"""'],
  ['a-b=c', 'a-b=c'],
])('CSV writes the name %s as text', (node, cell) => {
  const author = new Author();
  author.send('node.joined', { node, capacity: { cpu: 1 } });
  expect(csvOf(author.worker.drain())).toContain(`,test,,,,${cell},,default,`);
});

describe('a restored ledger in serve', () => {
  const whole = text + textOf(bulky());
  let server: Awaited<ReturnType<typeof startServe>>;
  beforeAll(async () => {
    const data = scratchDirectory();
    expect((await allot(['restore', '-', '--data', data], { input: whole })).status).toBe(0);
    server = await startServe({ data });
    await vi.waitUntil(async () => (await server.allot(['history'])).status === 0, { timeout: 60_000 });
  });

  test('is exported byte for byte, and is sound in Postgres too', async () => {
    expect((await server.allot(['export'])).stdout.startsWith(whole)).toBe(true);
    expect(await server.allot(['verify'])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('Postgres agrees with the ledger'),
    });
    expect((await server.allot(['replay'])).stdout).toContain('nothing would have differed');
  });

  test('has the snapshots that keep the past quick', () => {
    expect(readdirSync(join(server.data, 'snapshots'))).not.toEqual([]);
  });

  test('tells the history that the file tells', async () => {
    for (const args of [
      ['web/0', '--at', `${entries.length}`],
      ['n1', '--at', '20'],
      ['db/0', '--at', `${entries.length}`],
      ['nobody'],
    ]) {
      expect(await server.allot(['history', ...args])).toEqual(await allot(['history', ...args, '--from', file]));
    }
  });

  test('cannot be restored over while it runs', async () => {
    expect((await allot(['restore', file, '--data', server.data])).stderr).toContain('another allot process');
  });
});
