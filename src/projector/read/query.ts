// Runs a user's statement. The database enforces the guard, so nothing here reads the statement's text: it runs inside
// `allot_store.guarded_rows` (see the migrations), in a read-only transaction that is rolled back.
import { sql, TransactionRollbackError } from 'drizzle-orm';
import { type Answer, type Json, QUERY_LIMITS, QueryError, tooSlow } from '../projection.ts';
import { causeOf, codeOf, type Database, messageOf, rowsOf } from '../store/store.ts';

const ONLY_READS = 'give one statement that only reads, such as a SELECT';
const WORDING = new Map([
  ['42P11', ONLY_READS],
  ['25006', ONLY_READS],
  ['55000', ONLY_READS],
]);
const CANCELLED = '57014';
const UNDEFINED_TABLE = '42P01';
/** Classes of SQLSTATE that speak of the server or the connection, and not of the statement. */
const NOT_ITS_FAULT = /^(08|57P|E[A-Z]{4}|$)/;

type Line = { names: string[] | null; cells: Json[] | null };

/** A row is also printed as an object, where two columns of one name would hide each other. */
function distinct(names: string[]): string[] {
  const taken = new Set<string>();
  for (const name of names) {
    let unique = name;
    for (let n = 2; taken.has(unique); n++) unique = `${name}_${n}`;
    taken.add(unique);
  }
  return [...taken];
}

async function explain(db: Database, error: unknown, timeoutMs: number): Promise<string> {
  if (codeOf(error) === CANCELLED) return tooSlow(timeoutMs);
  const cause = causeOf(error);
  const hint = cause instanceof Error && 'hint' in cause && cause.hint ? `. ${cause.hint}` : '';
  if (codeOf(error) !== UNDEFINED_TABLE) return WORDING.get(codeOf(error)) ?? messageOf(error) + hint;
  const views = await rowsOf(db, sql`select viewname from pg_views where schemaname = 'allot' order by 1`);
  return `${messageOf(error)}; the views are ${views.map(({ viewname }) => viewname).join(', ')}`;
}

interface Guard {
  timeoutMs: number;
  /** Told when the statement starts and ends, for a database that has no timeout of its own. */
  running(is: boolean): void;
}

export async function guardedQuery(db: Database, text: string, { timeoutMs, running }: Guard): Promise<Answer> {
  const { characters, rows, answerBytes } = QUERY_LIMITS;
  if (text.length > characters) throw new QueryError(`a query may have at most ${characters} characters`);
  if (text.includes('\0')) throw new QueryError('a query cannot hold a NUL character');
  let lines: Line[] = [];
  async function run(tx: Database) {
    await tx.execute(sql`select set_config('statement_timeout', ${String(timeoutMs)}, true)`);
    running(true);
    const guarded = sql`select names, cells from allot_store.guarded_rows(${text}, ${rows}, ${answerBytes})`;
    lines = await rowsOf<Line>(tx, guarded).finally(() => running(false));
    throw new TransactionRollbackError();
  }
  const error = await db.transaction(run, { accessMode: 'read only' }).catch((error) => error);
  // PGlite has one session for everything, and these locks outlast a rollback.
  await db.execute(sql`select pg_advisory_unlock_all()`);
  if (!(error instanceof TransactionRollbackError)) {
    throw NOT_ITS_FAULT.test(codeOf(error)) ? error : new QueryError(await explain(db, error, timeoutMs));
  }
  return { columns: distinct(lines[0]?.names ?? []), rows: lines.map(({ cells }) => cells ?? []) };
}
