// The projector with more to do than one batch holds.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { SCHEMA } from '../../src/projector/schema.ts';
import { Projector } from '../../src/projector/write/projector.ts';
import { beginning } from '../../src/projector/write/resume.ts';
import { Author } from './histories.ts';
import { administer, empty, project } from './rig.ts';

const REPLICAS = 2000;

async function begin(store) {
  await empty(store);
  const author = await Author.open();
  for (let i = 0; i < 100; i++) author.send('node.joined', { node: `n${i}`, capacity: {} });
  /** Puts a new workload in the place of the last. */
  async function replace(round) {
    if (round > 0) author.send('undeploy.requested', { workload: `w${round - 1}` });
    author.send('deploy.requested', { workload: `w${round}`, replicas: REPLICAS, spread: [] });
    author.settle();
    expect(author.cluster().replicas.size).toBe(REPLICAS);
    await author.commit();
  }
  return { author, replace };
}

export function loadedTests(storeOf) {
  test('a live table stops growing while its rows are replaced', async () => {
    const store = storeOf();
    const { author, replace } = await begin(store);
    const projection = project(store, author.ledger);
    const sizes = [];
    for (let round = 0; round < 10; round++) {
      await replace(round);
      await projection.caughtUp();
      const [{ bytes }] = await administer(store, `select pg_relation_size('allot_store.placements')::int as bytes`);
      sizes.push(bytes);
    }
    expect(sizes.at(-1) / sizes[0]).toBeLessThan(7);
  });

  test('batches that wait for a slow database are all stored before a run ends', async () => {
    const store = storeOf();
    const { author, replace } = await begin(store);
    for (let round = 0; round < 9; round++) await replace(round);
    const stored = new Set();
    async function onStored({ entries }) {
      if (entries === 0) return;
      stored.add(entries);
      await sleep(1000);
    }
    const projector = new Projector(beginning(author.ledger), {
      ledger: author.ledger,
      schema: SCHEMA,
      writer: '',
      onStored,
    });
    await store.connected((db) => projector.run(db, new AbortController().signal, { follow: false }));
    expect(stored.size).toBeGreaterThan(2);
    expect([...stored].at(-1)).toBe(author.entries.length);
    expect((await project(store, author.ledger).compare()).differences).toEqual([]);
  });
}
