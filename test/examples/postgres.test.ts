// The steps of examples/postgres/README.md, on real PostgreSQL servers.
import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { programDirectory } from '../../scripts/services/postgres.mjs';
import { startServe } from '../support/serve.ts';

const EXECUTOR = 'examples/postgres/executor.mjs';

test('a killed primary is fenced, and its standby takes over with every commit', async () => {
  // The executor makes it, as the user that the servers run as.
  const root = join(tmpdir(), `allot-pg-${randomBytes(4).toString('hex')}`);
  const primary = join(root, 'primary');
  const env = { PATH: [programDirectory(), process.env.PATH].join(delimiter) };
  const execute = (type, data) =>
    spawnSync(process.execPath, [EXECUTOR, root], { env, input: JSON.stringify({ type, data }), encoding: 'utf8' });
  const ask = (query) =>
    execFileSync('psql', ['-XAtq', '-h', primary, '-U', 'postgres', '-c', query], {
      env,
      encoding: 'utf8',
      stdio: 'pipe',
      timeout: 30_000,
    }).trim();
  const primaryNode = () => basename(realpathSync(primary));

  const serve = await startServe();
  const executor = serve.start(['exec', '--', process.execPath, EXECUTOR, root], { env });
  onTestFinished(async () => {
    executor.child.kill();
    await executor.done;
    for (const node of ['a', 'b', 'c']) execute('fence', { node });
    rmSync(root, { recursive: true, force: true });
  });
  const commands = async (query = '') => {
    const all = await (await fetch(`${serve.url}/v1/clusters/default/commands${query}`)).json();
    return all.map(({ type, data }) => `${type} ${data.node}`);
  };
  const settlesAfter = async (command) => {
    await expect.poll(() => commands()).toContain(command);
    await expect.poll(() => commands('?state=open')).toEqual([]);
  };

  await serve.allot(['publish', 'examples/postgres/cluster.yaml']);
  await settlesAfter('promote a');
  ask("CREATE TABLE notes AS SELECT 'still here' AS note");

  process.kill(Number.parseInt(readFileSync(join(primary, 'data/postmaster.pid'), 'utf8'), 10), 'SIGKILL');
  await serve.allot(['send', 'node.failed', 'node=a']);
  await settlesAfter('promote b');
  expect(primaryNode()).toBe('b');
  expect(ask('TABLE notes')).toBe('still here');

  await settlesAfter('start c');
  ask("INSERT INTO notes VALUES ('and this')");
  await serve.allot(['send', 'promote.requested', 'workload=db', 'node=c']);
  await settlesAfter('promote c');
  ask("INSERT INTO notes VALUES ('too')");
  expect(ask('SELECT count(*) FROM notes')).toBe('3');

  const all = await commands();
  expect(all.filter((command) => command !== 'start c')).toEqual([
    'start a',
    'start b',
    'promote a',
    'fence a',
    'promote b',
    'demote b',
    'promote c',
  ]);
  const outdated = execute('promote', { node: 'b', epoch: 1 });
  expect([outdated.status, outdated.stderr]).toEqual([1, expect.stringContaining('epoch 1 is over')]);
  // The server on `a` is down, so this breaks off after it has begun.
  expect(execute('promote', { node: 'a', epoch: 99 }).status).toBe(75);
  expect(primaryNode()).toBe('c');
});
