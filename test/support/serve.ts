// Runs the built command line as users do. `npm test` builds it first.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, vi } from 'vitest';

export const BIN = resolve('dist/allot.js');

const scratch = mkdtempSync(join(tmpdir(), 'allot-test-'));
const children = new Set();
afterAll(async () => {
  await Promise.all([...children].map((child) => child.kill('SIGKILL') && once(child, 'exit')));
  rmSync(scratch, { recursive: true, force: true });
});

export const scratchDirectory = () => mkdtempSync(join(scratch, 'd'));

export function scratchFile(name, content, directory = scratchDirectory()) {
  const path = join(directory, name);
  writeFileSync(path, content);
  return path;
}

export const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');

/** `seen` grows as the program prints. Nothing of the developer's own ALLOT_ settings gets through. */
export function launch(program, args, { env = {}, input, cwd } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('ALLOT_'));
  const child = spawn(program, args, { env: { ...Object.fromEntries(inherited), ...env }, cwd });
  children.add(child);
  child.on('exit', () => children.delete(child));
  const seen = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      seen[stream] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  return { child, seen, done: once(child, 'close').then(([status]) => ({ status, ...seen })) };
}

export const start = (args, options) => launch(process.execPath, [BIN, ...args], options);

/** Resolves with `{status, stdout, stderr}`. */
export const allot = (args, options) => start(args, options).done;

/** A ready `allot serve` on a free port. It ends with the test file, if not before. */
export async function startServe({ data = scratchDirectory(), port = 0, args = [], env = {} } = {}) {
  const { child, seen, done } = start(['serve', '--data', data, '--port', String(port), ...args], { env });
  const patience = { timeout: 60_000, interval: 20 };
  const [, url] = await vi.waitUntil(() => {
    if (child.exitCode !== null) throw new Error(seen.stderr);
    return /"url":"([^"]+)".*"listening"/.exec(seen.stderr);
  }, patience);
  await vi.waitUntil(async () => (await fetch(`${url}/healthz`)).ok, patience);
  const towards = (options = {}) => ({ ...options, env: { ALLOT_URL: url, ...options.env } });
  return {
    url,
    data,
    seen,
    allot: (args, options) => allot(args, towards(options)),
    start: (args, options) => start(args, towards(options)),
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return done;
    },
  };
}
