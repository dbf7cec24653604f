// Real projectors on Postgres follow a simulated run's ledger, through faulty reads and statements.
// SEEDS=7 or SEEDS=1..5000 picks other runs.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { projectionOn } from '../../src/projector/open.ts';
import { SCHEMA } from '../../src/projector/schema.ts';
import { openPostgres } from '../../src/projector/store/postgres.ts';
import { causeOf } from '../../src/projector/store/store.ts';
import { Overtaken, Projector } from '../../src/projector/write/projector.ts';
import { resume } from '../../src/projector/write/resume.ts';
import { administer, dump, empty } from '../projector/rig.ts';
import { freshDatabase, withPostgres } from '../servers/servers.ts';
import { randomFrom } from './load.ts';
import { expectRowsOf } from './rows.ts';
import { seeds, simulate } from './simulation.ts';

vi.mock('node:zlib', async (actual) => (await import('./zlib.ts')).onOneThread(await actual()));

class Broken extends Error {}

/** Its statements pass through `call`, so one that fails may have taken effect. */
function faulty(store, call) {
  const connected = (work) =>
    store.connected((db) => {
      const { $client: client } = db;
      const query = client.query.bind(client);
      client.query = (...args) => call(() => query(...args));
      return work(db).finally(() => delete client.query);
    });
  return { ...store, connected, close: async () => {} };
}

async function freshStore() {
  const { url, drop } = await freshDatabase();
  const store = openPostgres(url);
  onTestFinished(() => store.close().then(drop));
  await store.migrate();
  return store;
}

/** A finished run whose ledger is shown again in so many steps, behind calls that stall and break. */
async function replayed(seed, store, { steps, faultRate, stallMs }) {
  const { world } = await simulate(seed);
  const random = randomFrom(seed);
  Object.assign(world, { faultRate, faults: 0 });
  async function travel() {
    if (stallMs && random.chance(world.faultRate)) await sleep(random.below(stallMs));
    if (!random.chance(world.faultRate)) return;
    world.faults++;
    throw new Broken();
  }
  world.call = async (_member, effect) => {
    await travel();
    const result = await effect();
    await travel();
    return result;
  };
  const unwritten = world.partitions.map(({ records }) => records.splice(0));
  const lengths = unwritten.map(({ length }) => Math.ceil(length / steps));
  function grow() {
    for (const [i, { records, committed }] of world.partitions.entries()) {
      records.push(...unwritten[i].splice(0, lengths[i]));
      committed.ring();
    }
  }
  const shaky = faulty(store, (effect) => world.call({}, effect));
  return { world, random, grow, shaky, ledger: world.ports({}).ledger };
}

/** Three projectors take turns, so each is a zombie by its next. One that fails is dropped, as `follow` drops it. */
async function takeTurns(seed, store, tally) {
  const steps = 10;
  const { world, random, grow, shaky, ledger } = await replayed(seed, store, { steps, faultRate: 0.02 });
  const projectors = new Map();
  const turn = (writer) =>
    shaky.connected(async (db) => {
      const job = { ledger, schema: SCHEMA, writer, onStored() {} };
      const projector = projectors.get(writer) ?? new Projector(await resume(db, ledger), job);
      projectors.delete(writer);
      await projector.run(db, new AbortController().signal, { follow: false });
      projectors.set(writer, projector);
    });
  await empty(store);
  for (let step = 0; step < steps; step++) {
    grow();
    await turn(random.pick(['a', 'a', 'b', 'c'])).catch((error) => {
      if (error instanceof Overtaken) tally.zombies++;
      else if (!(causeOf(error) instanceof Broken)) throw error;
    });
  }
  world.faultRate = 0;
  await turn('calm');
  tally.faults += world.faults;
  await expectRowsOf((query) => administer(store, query), world.lines());
  const rows = await dump(store);
  await empty(store);
  await turn('in one pass');
  expect(rows).toEqual(await dump(store));
}

withPostgres('projectors under simulated faults', () => {
  test('that take turns end with the rows of one calm pass', { timeout: 3_600_000 }, async () => {
    const [store, chosen, tally] = [await freshStore(), seeds('1..100'), { faults: 0, zombies: 0 }];
    for (const seed of chosen) {
      await takeTurns(seed, store, tally).catch((error) => {
        error.message = `seed ${seed}: ${error.message}`;
        throw error;
      });
    }
    console.log(`${chosen.length} seeds:`, tally);
    expect(Math.min(tally.faults, tally.zombies)).toBeGreaterThanOrEqual(chosen.length >> 2);
  });

  test.for([1, 2, 3])('that run at once end with the rows of the fold: seed %i', async (seed) => {
    const store = await freshStore();
    const storm = { steps: 100, faultRate: 0.03, stallMs: 300 };
    const { world, random, grow, shaky, ledger } = await replayed(seed, store, storm);

    function start() {
      const projection = projectionOn(shaky, { ledger });
      projection.follow(() => {});
      onTestFinished(projection.close);
      return projection;
    }
    const projectors = [start(), start()];
    for (let step = 0; step < storm.steps; step++) {
      grow();
      if (random.chance(0.1)) {
        projectors.shift().close();
        projectors.push(start());
      }
      // The one that is writing then looks dead, and gets a rival.
      await administer(store, "update allot_store.progress set seen_at = now() - interval '1 minute'");
      await sleep(25);
    }
    world.faultRate = 0;

    await expectRowsOf((query) => administer(store, query), world.lines());
    expect((await projectors[0].compare()).differences).toEqual([]);
    expect(world.faults).toBeGreaterThan(0);
  });
});
