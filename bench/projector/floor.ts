// Floors for the projector, in milliseconds. Those that write have read the ledger beforehand.
import { Cluster } from '../../src/cluster/cluster.ts';
import { evolve } from '../../src/cluster/evolve.ts';
import { unseal } from '../../src/ledger/chain.ts';
import { SCHEMA } from '../../src/projector/schema.ts';
import { Recording } from '../../src/projector/write/recording.ts';
import { storing } from '../../src/projector/write/statement.ts';
import { millisOf } from '../rig/figures.ts';

const BATCH = 1000;

/** What a history row holds as JSON, and where the event's data is in that. */
export const KEPT = {
  data: { of: (entry) => entry.event.data, data: 'kept' },
  entry: { of: (entry) => entry, data: `kept->'event'->'data'` },
};

async function eventsIn(ledger, kept) {
  const events = [];
  for await (const { lines } of ledger.read(0, 0)) {
    for (const entry of lines.map((line) => JSON.parse(line))) {
      const { position, time, event, kind } = entry;
      if (kind === 'event') events.push([position, time, event.id, event.type, JSON.stringify(kept.of(entry))]);
    }
  }
  return events;
}

/** The least that any projector does: for each event, one row of history and one upsert, by `unnest` in thousands. */
export async function twoRows(store, ledger, kept) {
  const events = await eventsIn(ledger, kept);
  const statement = `
    with given as (select * from unnest($1::bigint[], $2::timestamptz[], $3::text[], $4::text[], $5::jsonb[])
      as given (position, time, id, type, kept)),
    past as (insert into history select * from given)
    insert into latest select id, position, ${kept.data} from given
    on conflict (id) do update set position = excluded.position, data = excluded.data`;
  return store.connected(async ({ $client: client }) => {
    await client.query(
      'create table history (position bigint primary key, time timestamptz, id text, type text, kept jsonb)',
    );
    await client.query('create table latest (id text primary key, position bigint, data jsonb)');
    return millisOf(async () => {
      for (let from = 0; from < events.length; from += BATCH) {
        const batch = events.slice(from, from + BATCH);
        const columns = batch[0].map((_, column) => batch.map((row) => row[column]));
        await client.query(statement, columns);
      }
    });
  });
}

/** What the database takes for allot's own rows and indexes, however fast they are made. */
export async function sameRows(store, ledger) {
  const [recording, statements] = [new Recording(), []];
  let from = { writer: '', entries: 0 };
  function close() {
    const batch = recording.drain();
    const to = { ...from, entries: from.entries + batch.entries };
    statements.push(storing(SCHEMA, batch, { from, to, offsets: [] }));
    from = to;
  }
  for await (const { lines } of ledger.read(0, 0)) {
    for (const line of lines) recording.record(unseal(line));
    if (recording.isFull) close();
  }
  close();
  await store.migrate();
  async function write(db) {
    for (const statement of statements) {
      if ((await db.execute(statement)).rows.length === 0) throw new Error('a batch was not stored');
    }
  }
  return millisOf(() => store.connected(write));
}

/** Reading, checking and folding the ledger, before any row is made. */
export function foldAlone(ledger) {
  const cluster = new Cluster('default');
  return millisOf(async () => {
    for await (const { lines } of ledger.read(0, 0)) for (const line of lines) evolve(cluster, unseal(line));
  });
}
