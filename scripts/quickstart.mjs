// `npm start`: installs and builds, starts the embedded service, and plays examples/quickstart through it.
// It uses the command line only, so each step can be typed by hand.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const EXAMPLE = 'examples/quickstart';
const USUAL_PORT = 7411;

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
// The example must never reach a real cluster, whatever this shell is set up for.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(ALLOT_|KAFKA_|DATABASE_URL|LOG_LEVEL)/.test(name)),
);

function run(program, args) {
  // All of it is the story, so all of it goes to stdout.
  const { status } = spawnSync(program, args, { env, stdio: ['ignore', 1, 1] });
  if (status !== 0) throw new Error(`${[program, ...args].join(' ')} failed`);
}

function allot(line) {
  console.log(`$ allot ${line}`);
  run(process.execPath, ['dist/allot.js', ...line.split(' ')]);
}

function setUp() {
  const installed = statSync('node_modules/.package-lock.json', { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (installed < statSync('package-lock.json').mtimeMs) {
    console.log('Installing and building ...');
    run('npm', ['ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error']);
  }
  if (!existsSync('dist/allot.js')) run('npm', ['run', '--silent', 'build']);
}

async function isFree(port) {
  const probe = createServer().listen(port, '127.0.0.1');
  const free = await once(probe, 'listening').then(Boolean, () => false);
  await new Promise((resolve) => probe.close(resolve));
  return free;
}

/** Resolves with the address that the service logs. Of its other lines, only trouble is shown. */
function addressOf(service) {
  return new Promise((resolve, reject) => {
    service.on('exit', () => reject(new Error('allot serve has ended')));
    createInterface(service.stderr).on('line', (line) => {
      if (line.includes('"msg":"listening"')) resolve(JSON.parse(line).url);
      else if (!line.includes('"level":"info"')) console.error(line);
    });
  });
}

function play() {
  for (const [i, name] of readdirSync(EXAMPLE).sort().entries()) {
    const [heading] = readFileSync(join(EXAMPLE, name), 'utf8').split('\n');
    console.log(`\n${i + 1}. ${heading.replace('# ', '')}`);
    allot(`publish ${EXAMPLE}/${name}`);
    if (i > 0) allot('exec --parallel 1 --idle 1s -- true');
  }
  console.log();
  allot('status');
}

setUp();
const data = mkdtempSync(join(tmpdir(), 'allot-'));
const port = Number(process.env.PORT ?? USUAL_PORT);
const serve = ['serve', '--data', data, '--port', String((await isFree(port)) ? port : 0)];
const service = spawn(process.execPath, ['dist/allot.js', ...serve], { env, stdio: ['ignore', 'ignore', 'pipe'] });
const ended = once(service, 'exit');
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => service.kill());
try {
  env.ALLOT_URL = await addressOf(service);
  console.log(`$ allot ${serve.join(' ')} &`);
  console.log('The executor here is the program `true`, so every command succeeds at once.');
  play();
  const { port: chosen } = new URL(env.ALLOT_URL);
  const again = `Start it again, with this history: npx allot serve --data ${data} --port ${chosen}`;
  console.log(`
${process.stdin.isTTY ? 'The service runs until Ctrl-C.' : again}
Its page is ${env.ALLOT_URL}. In another terminal:
${Number(chosen) === USUAL_PORT ? '' : `\n  export ALLOT_URL=${env.ALLOT_URL}`}
  npx allot explain db                        # why it waits, node by node
  npx allot history db                        # each step, and the event at its root
  npx allot send zone.restored zone=c --plan  # what would happen, without doing it
  npx allot sql 'select * from allot.placements'

To run real things, see docs/executors.md.`);
  if (process.stdin.isTTY) await ended;
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  service.kill();
  await ended;
}
