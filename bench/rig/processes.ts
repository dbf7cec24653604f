// The built command line as child processes, and scratch space. Both end with the benchmark.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePorts } from '../../scripts/services/daemon.mjs';
import { until } from './figures.ts';

export const ALLOT = 'dist/allot.js';

const scratch = mkdtempSync(join(tmpdir(), 'allot-bench-'));
const children = [];
process.on('SIGINT', () => process.exit(130));
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
});

export const scratchDirectory = () => mkdtempSync(join(scratch, 'd'));

/** Runs Node to its end. The shell counts the CPU, so that nothing is loaded into the process to do it. */
export function runNode(args, environment = {}) {
  const env = { ...process.env, ...environment, LC_ALL: 'C', TIMEFORMAT: '%3U %3S' };
  const options = { env, encoding: 'utf8', maxBuffer: 2 ** 30 };
  const { status, stdout, stderr } = spawnSync('bash', ['-c', 'time "$@"', 'bash', process.execPath, ...args], options);
  if (status !== 0) throw new Error(`${args.join(' ')} failed:\n${stderr}${stdout.slice(0, 2000)}`);
  const lines = stderr.trimEnd().split('\n');
  const [user, system] = lines.pop().split(' ').map(Number);
  return { cpuMs: 1000 * (user + system), stdout, notes: lines };
}

/** Resolves once the process is ready. `loadMs` is how long a worker took from its assignment until it could decide. */
export async function start(verb, environment, args = []) {
  const [port] = await freePorts(1);
  const url = `http://127.0.0.1:${port}`;
  const env = { ...process.env, ...environment, ALLOT_HEALTH_PORT: verb === 'serve' ? '' : port };
  const argv = [ALLOT, verb, ...args, ...(verb === 'serve' ? ['--port', port] : [])];
  const child = spawn(process.execPath, argv, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  children.push(child);
  const metric = async (name) => Number((await (await fetch(`${url}/metrics`)).text()).match(`\n${name} (.*)`)?.[1]);
  const started = {
    url,
    metric,
    loadMs: undefined,
    stop: () => child.kill() && once(child, 'exit'),
    /** Resolves once it uses less than a tenth of a core. */
    rest: () =>
      until(async () => {
        const before = await metric('process_cpu_seconds_total');
        await sleep(1000);
        return (await metric('process_cpu_seconds_total')) - before < 0.1;
      }),
  };
  createInterface(child.stderr).on('line', (line) => {
    if (line.includes('"msg":"writing"')) started.loadMs = JSON.parse(line).tookMs;
    else if (!line.includes('"level":"info"')) console.error(line);
  });
  await until(async () => {
    if (child.exitCode !== null) throw new Error(`allot ${verb} exited`);
    return (await fetch(`${url}/healthz`).catch(() => undefined))?.ok;
  }, 50);
  return started;
}
