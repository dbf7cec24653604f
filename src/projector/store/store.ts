// The port behind which Postgres and PGlite are alike.
import { DrizzleQueryError, type SQL } from 'drizzle-orm';
import type { PgDatabase, PgQueryResultHKT } from 'drizzle-orm/pg-core';

interface WithRows extends PgQueryResultHKT {
  type: Record<'rows', this['row'][]>;
}

export type Database = PgDatabase<WithRows>;

export interface Store {
  /** Brings the schema up to date, which costs little if it is. */
  migrate(): Promise<void>;
  /** Lends a connection. With `once`, whatever the work leaves in its session goes with it. */
  connected<T>(work: (db: Database) => Promise<T>, options?: { once: boolean }): Promise<T>;
  embedded?: {
    /** Does what a server's background processes would, given how many entries are stored. */
    maintain(entries: number): Promise<void>;
  };
  close(): Promise<void>;
}

/** Keys of advisory locks: "allot" in ASCII, and a number. */
export const LOCKS = { migrate: 0x616c6c6f7401, rebuild: 0x616c6c6f7402 };

export const ONE_MOMENT = { isolationLevel: 'repeatable read', accessMode: 'read only' } as const;

export const rowsOf = async <Row extends Record<string, unknown>>(db: Database, query: SQL) =>
  (await db.execute<Row>(query)).rows;

/** Drizzle's own error quotes the statement with all its parameters. */
export const causeOf = (error: unknown) => (error instanceof DrizzleQueryError ? error.cause : error);

/** The SQLSTATE, or Node's code for a failure of the network. */
export function codeOf(error: unknown): string {
  const cause = causeOf(error);
  return cause instanceof Error && 'code' in cause ? String(cause.code) : '';
}

export function messageOf(error: unknown): string {
  const cause = causeOf(error);
  return cause instanceof Error ? cause.message || codeOf(cause) : String(cause);
}

/** Corrupt data, a lost file, or a row that is there before its entry was stored. */
export const isDamage = (error: unknown) =>
  /^(XX|58|23)/.test(codeOf(error)) ||
  (causeOf(error) instanceof Error && /Aborted\(|out of bounds/.test(messageOf(error)));
