// Two floors for the projector. Each gives the milliseconds of its writes alone, with the ledger read beforehand.
import { unseal } from '../../src/ledger/chain.ts';
import { SCHEMA } from '../../src/projector/schema.ts';
import { openPostgres } from '../../src/projector/store/postgres.ts';
import { Recording } from '../../src/projector/write/recording.ts';
import { storing } from '../../src/projector/write/statement.ts';
import { millisOf } from '../rig/figures.ts';

const BATCH = 1000;

async function eventsIn(ledger) {
  const events = [];
  for await (const { lines } of ledger.read(0, 0)) {
    for (const line of lines) {
      const { position, time, event, kind } = JSON.parse(line);
      if (kind === 'event') events.push([position, time, event.id, event.type, JSON.stringify(event.data)]);
    }
  }
  return events;
}

/** The least that any projector does: for each event, one row of history and one upsert, by `unnest` in thousands. */
export async function twoRows(client, ledger) {
  const events = await eventsIn(ledger);
  await client.query(`
    create table history (position bigint primary key, time timestamptz, id text, type text, data jsonb);
    create table latest (id text primary key, position bigint, data jsonb)`);
  return millisOf(async () => {
    for (let from = 0; from < events.length; from += BATCH) {
      const batch = events.slice(from, from + BATCH);
      await client.query(
        `with given as (select * from unnest($1::bigint[], $2::timestamptz[], $3::text[], $4::text[], $5::jsonb[])
         as given (position, time, id, type, data)),
       past as (insert into history select * from given)
       insert into latest select id, position, data from given
       on conflict (id) do update set position = excluded.position, data = excluded.data`,
        batch[0].map((_, column) => batch.map((row) => row[column])),
      );
    }
  });
}

/** What PostgreSQL takes for allot's own rows and indexes, however fast they are made. */
export async function sameRows(url, ledger) {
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
  const store = openPostgres(url);
  await store.migrate();
  async function write(db) {
    for (const statement of statements) {
      if ((await db.execute(statement)).rows.length === 0) throw new Error('a batch was not stored');
    }
  }
  return millisOf(() => store.connected(write)).finally(store.close);
}
