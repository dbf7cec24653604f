// npm run bench                    every benchmark
// npm run bench -- NAME [ARG...]   one, with the arguments that the top of its file describes
// Servers that a benchmark needs are taken from KAFKA_BROKERS and DATABASE_URL, or else started for the run.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism, cpus } from 'node:os';
import { build } from 'esbuild';
import { startKafka } from '../scripts/services/kafka.mjs';
import { startPostgres } from '../scripts/services/postgres.mjs';

const BENCHES = {
  startup: { file: 'startup.ts' },
  waiting: { file: 'allocator/waiting.ts' },
  changes: { file: 'allocator/changes.ts' },
  balance: { file: 'allocator/balance.ts' },
  placements: { file: 'kafka/placements.ts', servers: true },
  zone: { file: 'kafka/zone.ts', servers: true },
  projector: { file: 'projector/speed.ts', servers: true },
  publish: { file: 'api/publish.ts', servers: true },
  reads: { file: 'api/reads.ts' },
  page: { file: 'api/page.ts' },
  verify: { file: 'verify.ts' },
  past: { file: 'projector/past.ts', servers: true },
  endurance: { file: 'kafka/endurance.ts', servers: true },
};

/** Node 20 cannot run TypeScript. The bundle stays inside the package, whose dependencies and `imports` it uses. */
async function runnable(name) {
  const source = `bench/${BENCHES[name].file}`;
  const outfile = `.cache/bench/${name}.mjs`;
  await build({ entryPoints: [source], outfile, bundle: true, format: 'esm', platform: 'node', packages: 'external' });
  return outfile;
}

async function run(name, args) {
  const { KAFKA_BROKERS, DATABASE_URL } = process.env;
  const env = { ...process.env, KAFKA_BROKERS: '', DATABASE_URL: '' };
  const started = [];
  const own = async (starting) => started[started.push(await starting) - 1];
  try {
    if (BENCHES[name].servers) {
      env.DATABASE_URL = DATABASE_URL || (await own(startPostgres())).url;
      env.KAFKA_BROKERS = KAFKA_BROKERS || (await own(startKafka())).brokers;
    }
    const child = spawn(process.execPath, [await runnable(name), ...args], { env, stdio: 'inherit' });
    const [code] = await once(child, 'exit');
    return code === 0;
  } finally {
    await Promise.all(started.map((server) => server.stop()));
  }
}

const [chosen, ...args] = process.argv.slice(2);
if (chosen !== undefined && !Object.hasOwn(BENCHES, chosen)) {
  console.error(`There is no benchmark "${chosen}". There are: ${Object.keys(BENCHES).join(', ')}.`);
  process.exit(2);
}

// Ctrl-C also reaches the benchmark, and this process stays to delete the servers' data.
let isInterrupted = false;
process.on('SIGINT', () => {
  isInterrupted = true;
});
console.log(`Node ${process.version} on ${availableParallelism()} cores of ${cpus()[0]?.model}`);
for (const name of chosen ? [chosen] : Object.keys(BENCHES)) {
  if (isInterrupted) break;
  console.log(`\n${name}`);
  if (!(await run(name, args))) process.exitCode = 1;
}
