// One zone of three is lost, with the projector running, while a second cluster on the same partition goes on deploying.
// Arguments: [REPLICAS_IN_THE_ZONE]
import { setTimeout as sleep } from 'node:timers/promises';
import { median, report, written } from '../rig/figures.ts';
import { deploys, joins, REPLICAS } from '../rig/fleets.ts';
import { startFloor } from './floor.ts';
import { startLoop, withSite } from './site.ts';

const WORKLOADS = (3 * Number(process.argv[2] ?? 100_000)) / REPLICAS;

await withSite(async (site) => {
  const { rest } = await startLoop(site);
  const events = [...joins(WORKLOADS / 2), ...deploys(WORKLOADS)];
  const { seen } = await site.timed(events, { count: WORKLOADS * REPLICAS, type: 'start' });
  await site.answer(seen);
  await rest();
  const count = seen.filter(({ data }) => Number(data.node.slice(1)) % 3 === 0).length;

  const losing = site.timed([['zone.lost', { zone: 'z0' }]], { count, type: 'move' });
  const waits = [];
  do waits.push(await site.probe());
  while (!(await Promise.race([losing, sleep(50)])));
  const loss = await losing;
  await rest();

  const floor = await startFloor(site, loss.seen[0]);
  report(`zone.lost to its ${written(count)} moves`, loss.ms, 'ms', ['bare kafkajs', await floor(count)]);
  report("another cluster's deploy meanwhile, median", median(waits), 'ms');
  report(`the longest of those ${waits.length}`, Math.max(...waits), 'ms');
});
