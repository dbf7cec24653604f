// The least that any projector does: for each event, one row of history and one upsert, by `unnest` in thousands.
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

/** Gives the milliseconds of the writes alone. Reading and parsing the ledger are not counted. */
export async function floor(client, ledger) {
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
