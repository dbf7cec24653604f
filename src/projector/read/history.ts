// One subject's history. Every step is an index lookup, so the ledger's length does not matter.
import { type SQL, sql } from 'drizzle-orm';
import type { Subject, Trail } from '../projection.ts';
import { type Database, ONE_MOMENT, rowsOf } from '../store/store.ts';

const DEFAULT_LIMIT = 1000;

type Item<List extends 'commands' | 'events' | 'notices' | 'rejections'> = Trail[List][number];

const union = (parts: SQL[]) => sql.join(parts, sql` union all `);
const moment = (prefix = '') =>
  sql.raw(`'position', ${prefix}position,
    'time', to_char(${prefix}time at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`);
const SENT = sql`'actor', actor, 'origin', envelope->'origin'`;

/** The condition that a row has every name of the subject, each in its own column or the one given. */
function naming(subject: Subject, columns: { node?: string; replica?: string } = {}): SQL {
  const pairs = [
    ['cluster', subject.cluster],
    ['workload', subject.workload],
    [columns.node ?? 'node', subject.node],
    [columns.replica ?? 'replica', subject.replica],
  ] as const;
  const given = pairs.filter(([, name]) => name !== undefined);
  return sql.join(
    given.map(([column, name]) => sql`${sql.identifier(column)} = ${name}`),
    sql` and `,
  );
}

function commandSources(subject: Subject): SQL[] {
  const conditions = [naming(subject)];
  if (subject.node !== undefined) conditions.push(naming(subject, { node: 'from_node' }));
  if (subject.replica !== undefined) conditions.push(naming(subject, { replica: 'replaces' }));
  return conditions.flatMap((where) => [
    sql`select position, sequence, time, issued, state, closed_position, closed_time
        from allot_store.closed_commands where ${where}`,
    sql`select position, sequence, time, issued, 'open'::text, null::bigint, null::timestamptz
        from allot_store.open_commands where ${where}`,
  ]);
}

/** A node also changes by events that name only its zone, and a replica by those that name only its node. */
function eventSources(subject: Subject): SQL[] {
  const { node, workload, replica } = subject;
  const from = (table: string, column = 'position') =>
    sql`select ${sql.raw(column)} as position from allot_store.${sql.raw(table)} where ${naming(subject)}`;
  const isTold = sql`kind = 'event' and type not like 'command.%'`;
  const named = sql`${from('entries')} and ${isTold}`;
  // Each position must be an event and count once, or a page would reach back less far than its length says.
  const changing = (changes: SQL) =>
    sql`select distinct position from (${changes}) changes
        where (select ${isTold} and (${naming(subject)}) is not true from allot_store.entries
               where cluster = ${subject.cluster} and position = changes.position)`;
  if (replica !== undefined) return [named, changing(from('past_placements', 'to_position'))];
  return node !== undefined && workload === undefined ? [named, changing(from('node_changes'))] : [named];
}

class Reading {
  truncated = false;
  readonly #db: Database;
  readonly #subject: Subject;

  constructor(db: Database, subject: Subject) {
    this.#db = db;
    this.#subject = subject;
  }

  /** The newest rows of some sources with like columns, oldest first, each made into JSON by `item`. */
  async newest<T extends { position: number }>(sources: SQL[], item: SQL, order = sql`position`): Promise<T[]> {
    const { until = Number.MAX_SAFE_INTEGER, limit = DEFAULT_LIMIT } = this.#subject;
    const cut = (rows: SQL, last: number, count: number) =>
      sql`(select * from (${rows}) rows where position <= ${last}::bigint
           order by position desc fetch first (${count}::bigint) rows with ties)`;
    const upTo = (last: number, count: number) =>
      cut(union(sources.map((rows) => cut(rows, last, count))), last, count);
    const found = await rowsOf<{ item: T }>(
      this.#db,
      sql`select json_build_object(${item}) as item from ${upTo(until, limit)} rows order by ${order}`,
    );
    const oldest = found[0]?.item.position;
    if (oldest !== undefined && found.length >= limit) {
      this.truncated ||= (await rowsOf(this.#db, sql`select 1 from ${upTo(oldest - 1, 1)} rows limit 1`)).length > 0;
    }
    return found.map(({ item }) => withoutNulls(item));
  }
}

/** SQL's absent is null, and the contract's is undefined. Only the top level is SQL's: below it stands users' data. */
function withoutNulls<T extends object>(item: T): T {
  for (const [key, value] of Object.entries(item)) if (value === null) Reflect.deleteProperty(item, key);
  return item;
}

async function eventsAt(db: Database, cluster: string, positions: number[]): Promise<Trail['events']> {
  const found = await rowsOf<{ item: Item<'events'> }>(
    db,
    sql`select json_build_object(${moment()}, ${SENT}, 'event', json_build_object('id', id, 'source', source,
          'time', envelope->'time', 'type', type, 'data', data, 'extensions', envelope->'extensions')) as item
        from allot_store.entries
        where cluster = ${cluster} and position = any (${`{${positions}}`}::text::bigint[]) and kind = 'event'
        order by position`,
  );
  return found.map(({ item }) => withoutNulls({ ...item, event: withoutNulls(item.event) }));
}

async function trail(db: Database, subject: Subject): Promise<Trail> {
  const reading = new Reading(db, subject);
  const commands = await reading.newest<Item<'commands'>>(
    commandSources(subject),
    sql`${moment()}, 'command', issued, 'state', state,
        'closed', case when state <> 'open' then json_build_object(${moment('closed_')}) end`,
    sql`sequence`,
  );
  const mentions = await reading.newest(eventSources(subject), sql`'position', position`);
  const positions = new Set([
    ...mentions.map(({ position }) => position),
    ...commands.flatMap(({ command, closed }) => (closed ? [...command.causes, closed.position] : command.causes)),
  ]);
  const hasNotices = subject.node === undefined && subject.replica === undefined;
  const notices = hasNotices
    ? await reading.newest<Item<'notices'>>(
        [sql`select * from allot_store.notices where ${naming(subject)}`],
        sql`${moment()}, 'notice', json_build_object('type', type, 'data', data)`,
        sql`position, step`,
      )
    : [];
  const rejections =
    hasNotices && subject.workload === undefined
      ? await reading.newest<Item<'rejections'>>(
          [sql`select * from allot_store.entries where ${naming(subject)} and kind = 'rejection'`],
          sql`${moment()}, ${SENT}, 'reason', data->'reason', 'message', data->'message',
              'event', json_strip_nulls(json_build_object('id', id, 'source', source, 'type', type))`,
        )
      : [];
  const events = await eventsAt(db, subject.cluster, [...positions]);
  return { commands, events, notices, rejections, truncated: reading.truncated };
}

export const history = (db: Database, subject: Subject) => db.transaction((tx) => trail(tx, subject), ONE_MOMENT);
