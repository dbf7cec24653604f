// `allot verify` on a long ledger, beside a floor that only parses and hashes each line.
// Usage: node bench/verify.mjs [ENTRIES]
import { spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { createReadStream, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ALLOT = fileURLToPath(new URL('../dist/allot.js', import.meta.url));
const [NODES, WORKLOADS, REPLICAS] = [300, 100, 40];
const REPORT_USAGE = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;

async function floor(path) {
  let rest = '';
  for await (const chunk of createReadStream(path, { encoding: 'utf8', highWaterMark: 1 << 20 })) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop();
    for (const line of lines) {
      JSON.parse(line);
      hash('sha256', line);
    }
  }
}

/** A cluster of a steady size, in which a workload rolls out each minute and a node fails every tenth. */
function* events(entries) {
  for (let i = 0; i < NODES; i++) {
    yield { type: 'node.joined', data: { node: `n${i}`, zone: `z${i % 3}`, capacity: { cpu: 32, memory: '128Gi' } } };
  }
  for (let minute = 0; minute * REPLICAS * 1.1 < entries; minute++) {
    const time = new Date(Date.UTC(2030, 0, 1, 0, minute)).toISOString();
    const resources = { cpu: 1, memory: '2Gi' };
    const data = { workload: `w${minute % WORKLOADS}`, replicas: REPLICAS, resources, revision: minute };
    yield { type: 'deploy.requested', time, data };
    const node = `n${(Math.floor(minute / 10) * 7) % NODES}`;
    if (minute % 5 === 0) yield { type: minute % 10 ? 'node.recovered' : 'node.failed', time, data: { node } };
  }
}

function measure(...args) {
  const run = spawnSync(process.execPath, ['--import', REPORT_USAGE, ...args], {
    encoding: 'utf8',
    maxBuffer: 2 ** 30,
  });
  if (run.status !== 0) throw new Error(`${args.join(' ')} failed:\n${run.stderr}${run.stdout.slice(0, 2000)}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(run.stderr.trim().split('\n').at(-1));
  return { seconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 1024, output: run.stdout };
}

function bench(directory, wanted) {
  const [input, ledger] = [join(directory, 'events.jsonl'), join(directory, `ledger-${wanted}.jsonl`)];
  writeFileSync(input, [...events(wanted)].map((event) => JSON.stringify(event)).join('\n'));
  measure(ALLOT, 'simulate', input, '--ledger', ledger, '--takes', 'update=5s');
  const bare = measure(fileURLToPath(import.meta.url), '--floor', ledger);
  const folding = measure(ALLOT, 'verify', ledger, '--json', '--no-decide');
  const deciding = measure(ALLOT, 'verify', ledger, '--json');
  const entries = JSON.parse(folding.output).clusters[0].position;
  console.log(`${entries} entries, ${Math.round(statSync(ledger).size / 2 ** 20)} MiB`);
  const runs = { 'parse and hash': bare, 'verify --no-decide': folding, verify: deciding };
  for (const [name, { seconds, megabytes }] of Object.entries(runs)) {
    const figures = [
      `${seconds.toFixed(1)} CPU s`,
      `${Math.round(entries / seconds)} entries/s`,
      `${(bare.seconds / seconds).toFixed(2)} of the floor`,
      `${Math.round(megabytes)} MiB`,
    ];
    console.log(`  ${name.padEnd(20)}${figures.map((figure) => figure.padStart(19)).join('')}`);
  }
}

if (process.argv[2] === '--floor') await floor(process.argv[3]);
else {
  const entries = Number(process.argv[2] ?? 2_000_000);
  const directory = mkdtempSync(join(tmpdir(), 'allot-bench-'));
  try {
    for (const wanted of [entries / 10, entries]) bench(directory, wanted);
  } finally {
    rmSync(directory, { recursive: true });
  }
}
