// Two real projectors on Postgres follow a simulated run's ledger, through faulty reads and statements.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { projectionOn } from '../../src/projector/open.ts';
import { openPostgres } from '../../src/projector/store/postgres.ts';
import { administer } from '../projector/rig.ts';
import { freshDatabase, withPostgres } from '../servers/servers.ts';
import { randomFrom } from './load.ts';
import { expectRowsOf } from './rows.ts';
import { simulate } from './simulation.ts';

vi.mock('node:zlib', async (actual) => (await import('./zlib.ts')).onOneThread(await actual()));

/** Its statements pass through `call`, so one that fails may have taken effect. */
function faulty(store, call) {
  const connected = (work) =>
    store.connected(
      (db) => {
        const query = db.$client.query.bind(db.$client);
        db.$client.query = (...args) => call(() => query(...args));
        return work(db);
      },
      { once: true },
    );
  return { ...store, connected, close: async () => {} };
}

withPostgres('projectors under simulated faults', () => {
  test.for([1, 2, 3])('end with the rows of the fold: seed %i', async (seed) => {
    const { world } = await simulate(seed);
    const { url, drop } = await freshDatabase();
    const store = openPostgres(url);
    onTestFinished(() => store.close().then(drop));
    await store.migrate();

    const { chance, below } = randomFrom(seed);
    let [faultRate, faults] = [0.03, 0];
    async function travel() {
      await sleep(chance(faultRate) ? below(300) : 0);
      if (!chance(faultRate)) return;
      faults++;
      throw new Error('the connection broke');
    }
    world.call = async (_member, effect) => {
      await travel();
      const result = await effect();
      await travel();
      return result;
    };
    const unwritten = world.partitions.map(({ records }) => records.splice(0));
    const steps = unwritten.map(({ length }) => Math.ceil(length / 100));

    function start() {
      const call = (effect) => world.call({}, effect);
      const projection = projectionOn(faulty(store, call), { ledger: world.ports({}).ledger });
      projection.follow(() => {});
      onTestFinished(projection.close);
      return projection;
    }
    const projectors = [start(), start()];
    for (let step = 0; step < 100; step++) {
      for (const [i, { records, committed }] of world.partitions.entries()) {
        records.push(...unwritten[i].splice(0, steps[i]));
        committed.ring();
      }
      if (chance(0.1)) {
        projectors.shift().close();
        projectors.push(start());
      }
      // The one that is writing then looks dead, and gets a rival.
      await administer(store, "update allot_store.progress set seen_at = now() - interval '1 minute'");
      await sleep(25);
    }
    faultRate = 0;

    await expectRowsOf((query) => administer(store, query), world.lines());
    expect((await projectors[0].compare()).differences).toEqual([]);
    expect(faults).toBeGreaterThan(0);
  });
});
