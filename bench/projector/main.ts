import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { pino } from 'pino';
import { Registry } from 'prom-client';
import { startProjection } from '../../src/projector/background.ts';
import { floor } from './floor.ts';
import { churning, filling, writeLedger } from './ledgers.ts';
import { metered } from './meter.ts';

const [part = 'filling', length = part === 'past' ? 2_000_000 : 200_000] = process.argv.slice(2);
const scratch = mkdtempSync(join(tmpdir(), 'allot-bench-'));
const whole = (number) => Math.round(number).toLocaleString('en');
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

async function withDatabase(work) {
  if (!process.env.DATABASE_URL) throw new Error('set DATABASE_URL; `npm run services` starts a server');
  const name = `allot_bench_${process.pid}_${Date.now()}`;
  const admin = new pg.Client(process.env.DATABASE_URL);
  await admin.connect();
  await admin.query(`create database ${name}`);
  try {
    return await work(Object.assign(new URL(process.env.DATABASE_URL), { pathname: name }).href);
  } finally {
    await admin.query(`drop database ${name} with (force)`).finally(() => admin.end());
  }
}

async function timed(work) {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

/** Starts a projector as `serve` does, and waits until it has stored the ledger. Its start-up is not counted. */
async function projected({ ledger, entries }, store, measure = timed) {
  const metrics = new Registry();
  const projection = startProjection({ ledger, store, metrics, log: pino({ level: 'warn' }) });
  const stored = async () => (await metrics.getSingleMetric('allot_projector_entries').get()).values[0].value;
  while (!projection.isReady()) await sleep(5);
  let peak = 0;
  const cost = await measure(async () => {
    for (; (await stored()) < entries; await sleep(20)) peak = Math.max(peak, process.memoryUsage.rss());
  });
  return { projection, cost, megabytes: peak / 2 ** 20 };
}

async function speedOnce(made) {
  const bare = await withDatabase((url) => floor(url, made.ledger));
  return withDatabase(async (url) => {
    const { projection, cost: following } = await projected(made, { url }, (work) => metered(url, work));
    const rebuilding = await metered(url, () => projection.rebuild(() => {}));
    await projection.close();
    return { floor: bare, following, rebuilding };
  });
}

async function speed() {
  const made = await writeLedger(join(scratch, 'ledger'), part === 'filling' ? filling() : churning(), Number(length));
  const runs = [];
  while (runs.length < Number(process.env.RUNS || 3)) runs.push(await speedOnce(made));
  console.log(`${part}: ${whole(made.events)} events, median of ${runs.length}`);
  for (const way of ['floor', 'following', 'rebuilding']) {
    const typical = (figure) => median(runs.map((run) => run[way][figure]));
    const share = median(runs.map((run) => run.floor.seconds / run[way].seconds)).toFixed(2);
    const [node, server] = ['node', 'server'].map((side) => whole((1e6 * typical(side)) / made.events));
    const rate = whole(made.events / typical('seconds')).padStart(8);
    console.log(
      `  ${way.padEnd(11)}${rate} events/s, ${share} of the floor; CPU us each: ${node} here, ${server} server`,
    );
  }
  await made.ledger.close();
}

async function embedded() {
  const made = await writeLedger(join(scratch, 'ledger'), filling(), Number(length));
  const delay = monitorEventLoopDelay();
  delay.enable();
  const { projection, cost: seconds, megabytes } = await projected(made, { directory: join(scratch, 'postgres') });
  const rebuilding = await timed(() => projection.rebuild(() => {}));
  console.log(`embedded: following ${whole(made.events / seconds)} events/s, ${whole(megabytes)} MB`);
  console.log(`  rebuilding ${whole(made.events / rebuilding)} events/s`);
  console.log(`  the main thread's event loop waited ${whole(delay.percentile(99) / 1e6)} ms at p99`);
  await projection.close();
  await made.ledger.close();
}

async function readTimes(url, projection, { from, to }) {
  // If a check fails, dropping the database cuts this connection, which must not hide why.
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  await client.query('analyze');
  const [pastTimes, historyTimes] = [[], []];
  for (let i = 0; i < 41; i++) {
    const at = new Date(from + ((to - from) * (i + 40)) / 81);
    let rows = [];
    const past = async () =>
      ({ rows } = await client.query(`select replica from allot.placements_at('default', $1)`, [at]));
    pastTimes.push(await timed(past));
    if (rows.length < 3000) throw new Error(`only ${rows.length} placements at ${at.toISOString()}`);
    const replica = rows[rows.length >> 1].replica;
    const history = async () => {
      const { commands } = await projection.history({ cluster: 'default', replica });
      if (commands.length === 0) throw new Error(`${replica} has no history`);
    };
    historyTimes.push(await timed(history));
  }
  await client.end();
  return { 'placements_at, ms': median(pastTimes) * 1000, "one replica's history, ms": median(historyTimes) * 1000 };
}

async function past() {
  const found = [];
  for (const most of [Number(length) / 10, Number(length)]) {
    const made = await writeLedger(join(scratch, `${most}`), churning(), most);
    await withDatabase(async (url) => {
      const { projection, cost: seconds, megabytes } = await projected(made, { url });
      const times = await readTimes(url, projection, made);
      found.push({ entries: made.entries, 'events/s': made.events / seconds, 'peak MB': megabytes, ...times });
      await projection.close();
    });
    await made.ledger.close();
  }
  for (const figure of Object.keys(found[0])) {
    const [short, long] = found.map((one) => one[figure]);
    const cells = [short, long].map((value) => value.toFixed(value < 100 ? 1 : 0).padStart(10));
    console.log(`${figure.padEnd(26)}${cells.join('')}  x${(long / short).toFixed(2)}`);
  }
}

try {
  await { filling: speed, churning: speed, embedded, past }[part]();
} finally {
  rmSync(scratch, { recursive: true });
}
