// Every replaced or deleted row stays in its table until a vacuum, and whoever reads the table whole reads past them
// all. Autovacuum comes once a minute at best, in which a busy projector leaves a hundred dead rows for each live one.
import { getTableName, is, sql } from 'drizzle-orm';
import { type PgTable, PgTransaction } from 'drizzle-orm/pg-core';
import { type Database, rowsOf } from '../store/store.ts';
import type { Batch } from './recording.ts';

/** So many dead rows cost a reader a fraction of a millisecond. */
const SLACK_ROWS = 5000;

/** Vacuums a live table once it has more dead rows than live ones, so that the cost of each row is constant. */
export class Sweeper {
  readonly #schema: string;
  /** How many more dead rows each table may get. */
  readonly #allowances = new Map<PgTable, number>();

  constructor(schema: string) {
    this.#schema = schema;
  }

  async sweepAfter(db: Database, { live }: Batch) {
    for (const { table, put, drop } of live) {
      const left = (this.#allowances.get(table) ?? SLACK_ROWS) - put.length - drop.length;
      const isDue = left < 0 && !is(db, PgTransaction);
      this.#allowances.set(table, isDue ? SLACK_ROWS + (await this.#vacuum(db, table)) : left);
    }
  }

  /** Returns about how many rows are left. */
  async #vacuum(db: Database, table: PgTable): Promise<number> {
    const name = `${this.#schema}.${getTableName(table)}`;
    // The room is soon used again, and giving it back would wait for readers.
    await db.execute(sql.raw(`vacuum (skip_locked, truncate false) ${name}`));
    const [found] = await rowsOf(db, sql`select reltuples from pg_class where oid = ${name}::text::regclass`);
    return Number(found?.reltuples);
  }
}
