// The embedded server as a process, under the faults of one machine.
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { needs } from '../servers/own.ts';
import { judgeChains, judgeCommands, judgeReceipts } from './judge.ts';
import { Load, randomFrom } from './load.ts';
import { post, role, until } from './processes.ts';

async function embedded() {
  const directory = mkdtempSync(join(tmpdir(), 'allot-test-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  const serve = () => role('serve', {}, ['--data', directory]);
  const server = await serve();
  const load = new Load(randomFrom(1), ['default']);
  const file = join(directory, 'ledger.jsonl');
  const [receipts, commands] = [[], []];

  /** Publishes, reads commands and answers them. Gives whether the server took the events. */
  async function step(events = [load.next(), load.next()]) {
    const open = await fetch(`${server.url}/v1/clusters/default/commands?state=open`)
      .then((response) => (response.ok ? response.json() : []))
      .catch(() => []);
    commands.push(...open);
    const given = await post(server.url, [...events, ...open.map((command) => load.answer(command))]);
    receipts.push(...(given ?? []));
    return given !== undefined;
  }

  async function expectNothingLost() {
    expect(await server.end('SIGTERM')).toBe(0);
    const [entries] = judgeChains([readFileSync(file, 'utf8').trimEnd().split('\n')]);
    judgeReceipts(receipts, entries);
    judgeCommands(commands, entries, () => false);
    expect(Math.min(receipts.length, commands.length)).toBeGreaterThan(0);
  }

  await until(server.isReady);
  await step(load.opening());
  return { server, serve, file, step, expectNothingLost };
}

test('kill -9 and a torn last line lose no acknowledged event, and change no command', async () => {
  const { server, serve, file, step, expectNothingLost } = await embedded();
  const second = await serve();
  expect(await second.exited).toBe(1);
  expect(second.log).toContain('another allot process is using');

  for (const tail of ['', '{"hash":"0123', '\0'.repeat(4096)]) {
    const killed = sleep(700).then(() => server.end('SIGKILL'));
    while (await step());
    await killed;
    appendFileSync(file, tail);
    await until(server.start().isReady);
  }
  expect(await step()).toBe(true);
  expect(server.log).toContain('half-written');
  await expectNothingLost();
});

// A limit on the size of files cuts a write short and then fails it, as a full disk does.
test('a full disk refuses events, and work goes on once there is room', async (context) => {
  needs(context, 'prlimit');
  const { server, file, step, expectNothingLost } = await embedded();
  const limit = (bytes) => execFileSync('prlimit', ['--pid', String(server.child.pid), `--fsize=${bytes}:`]);
  for (let i = 0; i < 20; i++) await step();
  limit(statSync(file).size + 100);
  await until(async () => !(await step()));
  expect(await step()).toBe(false);
  limit('unlimited');
  await until(() => step());
  await expectNothingLost();
});
