// From events published on Kafka to commands read from it, with the projector running: deploys, then failures.
// Arguments: [NODES]
import { setTimeout as sleep } from 'node:timers/promises';
import { quantile, report, written } from '../rig/figures.ts';
import { deploys, joins, REPLICAS } from '../rig/fleets.ts';
import { startFloor } from './floor.ts';
import { startLoop, withSite } from './site.ts';

const NODES = Number(process.argv[2] ?? 5000);
const FAILURES = Math.min(500, NODES / 5);
/** For the acknowledgements to be taken, so that each failure is timed alone. */
const PAUSE_MS = 30;

await withSite(async (site) => {
  const { rest } = await startLoop(site);
  await site.publish(joins(NODES));
  await rest();

  const count = NODES * REPLICAS;
  const placed = await site.timed(deploys(NODES), { count, type: 'start' });
  await site.answer(placed.seen);
  await rest();
  const floor = await startFloor(site, placed.seen[0]);
  const rate = (ms) => (1000 * count) / ms;
  report(`placements, ${written(NODES)} nodes`, rate(placed.ms), '/s', ['bare kafkajs', rate(await floor(count))]);

  const held = new Map();
  const hold = (node) => held.set(node, (held.get(node) ?? 0) + 1);
  for (const { data } of placed.seen) hold(data.node);
  const [times, bare] = [[], []];
  for (let i = 0; i < FAILURES; i++) {
    const node = `n${i}`;
    const { ms, seen } = await site.timed([['node.failed', { node }]], { count: held.get(node), type: 'move' });
    for (const { data } of seen) hold(data.to);
    times.push(ms);
    await site.answer(seen);
    await sleep(PAUSE_MS);
    bare.push(await floor(seen.length));
    await sleep(PAUSE_MS);
  }
  for (const [name, q] of Object.entries({ median: 0.5, p99: 0.99 })) {
    report(`node.failed to its moves, ${name}`, quantile(times, q), 'ms', ['bare kafkajs', quantile(bare, q)]);
  }
});
