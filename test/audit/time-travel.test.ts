import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { statusOf } from '../../src/audit/status/status.ts';
import { Cluster } from '../../src/cluster/cluster.ts';
import { evolve } from '../../src/cluster/evolve.ts';
import { ReadModel } from '../../src/http/model/read-model.ts';
import { Author, randomHistory } from '../projector/histories.ts';

const byPlace = (a, b) => `${a.replica} ${a.node}`.localeCompare(`${b.replica} ${b.node}`);

/** What a fold from the first entry gives at each position, with nothing kept from one status to the next. */
function foldedAt(entries, position) {
  const cluster = new Cluster('default');
  for (const sealed of entries.slice(0, position)) evolve(cluster, sealed);
  return cluster;
}

test.each([1, 2, 3])('status at a position is that of the fold, all through random history %i', async (seed) => {
  const author = await Author.open();
  const addEvents = randomHistory(author, seed);
  for (let stretch = 0; stretch < 5; stretch++) {
    addEvents(20);
    await author.commit({ snapshot: true });
  }
  const model = new ReadModel(author.ledger);
  const stop = new AbortController();
  const following = model.follow(pino({ level: 'silent' }), stop.signal);
  onTestFinished(async () => {
    stop.abort();
    await following;
  });
  await expect.poll(() => model.isLoaded).toBe(true);

  const entries = author.entries.filter(({ entry }) => entry.cluster === 'default');
  const forwards = entries.map(({ entry }) => entry.position);
  let placed = 0;
  // Going forwards folds on from the last state; going backwards begins at a snapshot each time.
  for (const position of [...forwards, ...forwards.toReversed()]) {
    const folded = foldedAt(entries, position);
    const status = await model.read('default', { position }, statusOf);
    expect(status).toEqual(statusOf(folded));
    const copies = [...folded.replicas.values()].flatMap(({ copies }) => copies);
    expect(status.workloads.flatMap(({ placements }) => placements).sort(byPlace)).toEqual(
      copies
        .map(({ replica, node, role, state }) => ({
          replica: replica.id,
          node: node.name,
          role,
          state,
          down: Boolean(node.outage),
        }))
        .sort(byPlace),
    );
    placed += copies.length;
    const { time } = folded.head;
    const last = entries.findLast(({ entry }) => entry.time === time).entry.position;
    expect((await model.read('default', { time: Date.parse(time) }, statusOf)).position).toBe(last);
  }
  expect(placed).toBeGreaterThan(forwards.length);
});
