// What the projector must do on any store.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Cluster } from '../../src/cluster/cluster.ts';
import { evolve } from '../../src/cluster/evolve.ts';
import { seal } from '../../src/ledger/chain.ts';
import { SCHEMA } from '../../src/projector/schema.ts';
import { Projector } from '../../src/projector/write/projector.ts';
import { beginning } from '../../src/projector/write/resume.ts';
import { randomHistory as crowdedHistory, seeds } from '../support/histories.ts';
import { play as simulate } from '../support/play.ts';
import { Author, randomHistory } from './histories.ts';
import { administer, dump, empty, project } from './rig.ts';

const SEEDS = seeds(3);

function randomLedger(seed) {
  const { events, executor } = crowdedHistory(seed, 120);
  return simulate(events, executor).ledger;
}

/** The placements of the plain fold after each entry. */
function foldedPlacements(entries, name) {
  const cluster = new Cluster(name);
  return entries
    .filter(({ entry }) => entry.cluster === name)
    .map((sealed) => {
      evolve(cluster, sealed);
      const copies = [...cluster.workloads.values()].flatMap(({ copies }) => [...copies]);
      const rows = copies.map((copy) =>
        [copy.workload.name, copy.replica.id, copy.node.name, copy.role, copy.state, copy.stale].join(' '),
      );
      return { time: sealed.entry.time, rows: rows.sort() };
    });
}

const SPELLED = `concat_ws(' ', workload, replica, node, role, state, stale::text)`;

export function projectingTests(storeOf) {
  async function begin(seed) {
    const [store, author] = [storeOf(), await Author.open()];
    await empty(store);
    return { store, author, play: randomHistory(author, seed) };
  }

  test.each(SEEDS)('placements_at agrees with the fold at every position and time (seed %i)', async (seed) => {
    const { store, author } = await begin(seed);
    await author.commit({ given: randomLedger(seed) });
    const { rows } = project(store, author.ledger);
    const folded = foldedPlacements(author.entries, 'default');
    expect(new Set(folded.map(({ rows }) => rows.join())).size).toBeGreaterThan(5);
    const found = await rows(`
      select array(select ${SPELLED} from placements_at_position(cluster, position)) as by_position,
        array(select ${SPELLED} from placements_at(cluster, time)) as by_time
      from entries where cluster = 'default' order by position`);
    const lastAt = new Map(folded.map(({ time, rows }) => [time, rows]));
    expect(found.map((one) => one.by_position.sort())).toEqual(folded.map(({ rows }) => rows));
    expect(found.map((one) => one.by_time.sort())).toEqual(folded.map(({ time }) => lastAt.get(time)));
    const live = await rows(`select ${SPELLED} as row from placements where cluster = 'default'`);
    expect(live.map(({ row }) => row).sort()).toEqual(folded.at(-1).rows);
    expect(await rows(`select * from placements_at('default', '1999-01-01')`)).toEqual([]);
  });

  test.each(SEEDS)('small batches, restarts and snapshots give the rows of one pass (seed %i)', async (seed) => {
    const { store, author } = await begin(seed);
    const entries = randomLedger(seed + 100);
    const share = Math.ceil(entries.length / 12);
    for (let restart = 0; restart < 4; restart++) {
      const projection = project(store, author.ledger);
      for (let batch = 0; batch < 3; batch++) {
        await author.commit({ given: entries.splice(0, share), snapshot: batch === restart });
        await projection.caughtUp();
      }
      expect((await projection.compare()).differences).toEqual([]);
      await projection.close();
    }
    const piecemeal = await dump(store);
    await empty(store);
    await project(store, author.ledger).caughtUp();
    expect(await dump(store)).toEqual(piecemeal);
    expect(piecemeal['allot_store.entries']).toHaveLength(author.entries.length);
  });

  test('it resumes from the newest snapshot that the tables have passed', async () => {
    const { store, author, play } = await begin(7);
    const { ledger } = author;
    const ends = [];
    for (const stage of [0, 1, 2]) {
      play(30);
      await author.commit({ snapshot: true });
      ends.push(await ledger.end(0));
      if (stage !== 1) continue;
      const first = project(store, ledger);
      await first.caughtUp();
      await first.close();
    }
    const starts = [];
    const read = ledger.read.bind(ledger);
    ledger.read = (partition, from, follow) => {
      starts.push(from);
      return read(partition, from, follow);
    };
    const second = project(store, ledger);
    await second.caughtUp();
    expect(Math.min(...starts)).toBeGreaterThan(0);
    expect(starts).toContain(ends[1]);
    expect((await second.compare()).differences).toEqual([]);
  });

  test('it goes on where it was when the ledger moves to more partitions', async () => {
    const { store, author, play } = await begin(8);
    play(40);
    await author.commit();
    const first = project(store, author.ledger);
    await first.caughtUp();
    await first.close();
    play(40);
    await author.commit();
    const parts = [await Author.open(), await Author.open()];
    for (const [i, name] of ['other', 'default'].entries()) {
      await parts[i].commit({ given: author.entries.filter(({ entry }) => entry.cluster === name), snapshot: true });
    }
    const second = project(store, {
      partitions: 2,
      end: (partition) => parts[partition].ledger.end(0),
      read: (partition, from, follow) => parts[partition].ledger.read(0, from, follow),
      shelf: (partition) => parts[partition].ledger.shelf(0),
    });
    expect(await second.rows('select count(*) from entries')).toEqual([{ count: author.entries.length }]);
    expect((await second.compare()).differences).toEqual([]);
  });

  test('no entry can wedge it', async () => {
    const { store, author } = await begin(1);
    const long = (letter) => Array.from({ length: 253 }, (_, i) => String.fromCharCode(letter + i * 37)).join('');
    const [cluster, node, workload, replica] = [0x4e00, 0x5e01, 0x6e02, 0x7e03].map(long);
    const awkward = `'"\\u0000 {a,b} $1 \u001b[2J NULL 😀`;
    const labels = { a: awkward, b: 1e-308 };
    const accepted = [
      ['node.joined', { node, zone: 'NULL', index: 2 ** 31 - 1, capacity: { cpu: 8 }, labels }],
      ['deploy.requested', { workload, replicas: 2, priority: -1e15, revision: awkward, payload: [null, 1e308] }],
      ['replica.observed', { workload, node, replica, index: 2 ** 31 - 1, epoch: 2 ** 52 }],
    ].map(([type, data]) => author.send(type, data, { cluster, time: '9999-12-31T23:59:59+23:59' }));
    expect(accepted.map(({ status }) => status)).toEqual(['accepted', 'accepted', 'accepted']);
    author.decide();
    for (const bad of ['a\0b', 'half \ud800', '\udc00\\']) {
      author.send('node.joined', { node: bad, [bad]: bad }, { id: bad, actor: bad });
      author.worker.take({ text: bad, refusal: { reason: 'malformed', message: bad } }, author.now);
      author.worker.recordGap(bad, author.now);
      const steps = [{ type: 'allocator.failed', data: { error: bad } }];
      author.worker.machines.get(cluster).record({ kind: 'decision', allocator: 1, steps }, author.now);
    }
    await author.commit();
    const projection = project(store, author.ledger);
    for (const { view } of await projection.rows('select distinct view from columns')) {
      await projection.rows(`select * from ${view}`);
    }
    expect(await projection.rows('select node, labels from nodes')).toEqual([{ node, labels }]);
    expect(await projection.rows('select count(*) from entries')).toEqual([{ count: author.entries.length }]);
    expect((await projection.compare()).differences).toEqual([]);
  });

  test('nothing is stored of an entry whose fold fails halfway', async () => {
    const { store, author } = await begin(2);
    author.send('node.joined', { node: 'a', capacity: {} });
    await author.commit();
    const { entry, hash } = author.entries.at(-1);
    const event = { id: 'x', source: 'test', type: 'node.failed', data: { node: 'unknown' } };
    const { line } = seal({ ...entry, position: entry.position + 1, prev: hash, event });
    const { ledger } = author;
    async function* read() {
      try {
        yield { start: 0, next: 1, lines: [...author.entries.map((one) => one.line), line] };
      } finally {
        // As a read in another thread, it takes a while to close.
        await sleep(1500);
      }
    }
    const job = {
      ledger: { partitions: 1, end: () => ledger.end(0), read },
      schema: SCHEMA,
      writer: '',
      onStored() {},
    };
    const projector = new Projector(beginning(ledger), job);
    const running = store.connected((db) => projector.run(db, new AbortController().signal, { follow: true }));
    await expect(running).rejects.toThrow('unknown');
    expect(await administer(store, `select position from allot.clusters where position > ${entry.position}`)).toEqual(
      [],
    );
  });

  test('compare names a changed, a missing and a forged row', async () => {
    const { store, author, play } = await begin(3);
    play(100);
    await author.commit();
    const projection = project(store, author.ledger);
    await projection.caughtUp();
    const sound = await projection.compare();
    expect(sound.heads).toContainEqual(expect.objectContaining({ hash: author.cluster().head.hash }));
    expect(sound.rows).toBe(Object.values(await dump(store)).flat().length);
    const [node] = author.cluster().nodes.keys();
    for (const statement of [
      `update allot_store.entries set actor = 'forged' where cluster = 'default' and position = 5`,
      `delete from allot_store.entries where cluster = 'default' and position = 6`,
      `insert into allot_store.node_changes values ('default', 'ghost', 1, now(), 'z', 'up', false)`,
      `update allot_store.nodes set node = 'ghost' where cluster = 'default' and node = '${node}'`,
      `update allot_store.clusters set fault = 'x' where cluster = 'other'`,
    ]) {
      await administer(store, statement);
    }
    expect((await projection.compare()).differences).toEqual([
      'entries: the row of cluster "default", position 5 differs from the ledger',
      'entries: the row of cluster "default", position 6 is missing',
      'clusters: the row of cluster "other" differs from the ledger',
      `nodes: the row of cluster "default", node "${node}" is missing`,
      'nodes: the row of cluster "default", node "ghost" is not in the ledger',
      'node_changes: holds rows that the ledger does not: 1',
    ]);
  });

  test('a rebuild mends the rows under load, and readers never see fewer', async () => {
    const { store, author, play } = await begin(4);
    const shape = () =>
      administer(store, `select indexdef from pg_indexes where schemaname like 'allot%' order by indexname`);
    const indexes = await shape();
    play(150);
    await author.commit();
    const projection = project(store, author.ledger);
    await projection.caughtUp();
    await administer(store, `update allot_store.entries set actor = 'forged' where position = 2`);
    await administer(store, 'create view public.mine as select count(*)::int from allot.entries');
    const [progress, counts] = [[], []];
    let isDone = false;
    const rebuilt = projection.rebuild((one) => progress.push(one)).finally(() => (isDone = true));
    await expect(projection.rebuild(() => {})).rejects.toThrow('another rebuild is under way');
    do {
      play(1);
      await author.commit();
      const both = `select mine.count from public.mine, (select count(*) from allot.placements_at('default', now())) p`;
      counts.push((await administer(store, both))[0].count);
    } while (!isDone);
    await rebuilt;
    await administer(store, 'drop view public.mine');
    expect(counts).toEqual(counts.toSorted((a, b) => a - b));
    expect(progress.at(-1).done).toBe(progress.at(-1).total);
    play(10);
    await author.commit();
    expect(await projection.rows('select count(*) from entries')).toEqual([{ count: author.entries.length }]);
    expect((await projection.compare()).differences).toEqual([]);
    expect(await shape()).toEqual(indexes);
    expect(await projection.rows('select * from columns where description is null')).toEqual([]);
    await projection.rows(`select * from placements_at('default', now())`);
  });

  test('projection_lag grows while the projector is dead', async () => {
    const { store, author, play } = await begin(5);
    play(10);
    await author.commit();
    const projection = project(store, author.ledger);
    const query = 'select projector_alive as alive, lag_seconds::float8 as s from allot.projection_lag';
    const lag = async () => (await administer(store, query))[0];
    await projection.caughtUp();
    await expect.poll(async () => (await lag()).s, { timeout: 10_000 }).not.toBeNull();
    expect((await lag()).alive).toBe(true);
    await projection.close();
    expect((await lag()).alive).toBe(false);
    // As if it had been killed a minute ago, with no chance to say so.
    const ago = `now() - interval '1 minute'`;
    await administer(store, `update allot_store.progress set writer = 'x', seen_at = ${ago}, caught_up_at = ${ago}`);
    expect(await lag()).toEqual({ alive: false, s: expect.toSatisfy((seconds) => seconds >= 60) });
  });
}
