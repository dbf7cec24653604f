// What the rest of allot sees of the projection. It imports no driver, so it is cheap to load.
import type { Outcome } from '../cluster/open-command.ts';
import type { RejectionReason } from '../contract/commands.ts';
import type { IssuedCommand, Origin, WorkloadNotice } from '../contract/entries.ts';
import type { Identified } from '../contract/envelope.ts';
import { InputError } from '../contract/errors.ts';

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** A Postgres server, or the directory of an embedded one. */
export type Location = { url: string } | { directory: string };

/** An answer without rows has no columns either. */
export interface Answer {
  columns: string[];
  rows: Json[][];
  /** The projection did not catch up with the ledger in time, so the newest entries are not in the answer. */
  behind?: boolean;
}

/** Without a name, the whole cluster. With several, what has them all. */
export interface Subject {
  cluster: string;
  replica?: string;
  workload?: string;
  node?: string;
  /** The last position to look at. */
  until?: number;
  /** How many of the newest of each list; more where they share a position. */
  limit?: number;
}

export interface Moment {
  position: number;
  time: string;
}

interface Sent {
  actor?: string;
  origin?: Origin;
}

/** Each list runs from old to new. */
export interface Trail {
  commands: (Moment & { command: IssuedCommand; state: 'open' | Outcome; closed?: Moment })[];
  /** Those that name or change the subject, those at the root of its commands, and those that closed them. */
  events: (Moment & Sent & { event: Identified })[];
  /** Of a cluster or a workload. */
  notices: (Moment & { notice: WorkloadNotice })[];
  /** Of a cluster. */
  rejections: (Moment &
    Sent & { event: { id?: string; source?: string; type?: string }; reason: RejectionReason; message: string })[];
  /** Some list has older items. */
  truncated: boolean;
}

export interface Comparison {
  heads: { cluster: string; position: number; hash: string }[];
  /** How many rows the ledger gives up to those heads. */
  rows: number;
  /** The first few, each with its table and key. */
  differences: string[];
}

export interface RebuildProgress {
  /** In the ledger's offsets, so only their ratio means anything. */
  done: number;
  total: number;
  entries: number;
}

export interface Projection {
  /** Runs one statement that can only read, within `QUERY_LIMITS`. */
  query(text: string): Promise<Answer>;
  history(subject: Subject): Promise<Trail>;
  /** Folds the whole ledger up to the projection's heads, and compares every row. It writes nothing. */
  compare(): Promise<Comparison>;
  /** Makes every row again beside the old ones, which readers see until the new have caught up. */
  rebuild(onProgress: (progress: RebuildProgress) => void): Promise<void>;
  close(): Promise<void>;
}

export const QUERY_LIMITS = {
  /** The default of a setting. */
  timeoutMs: 10_000,
  characters: 100_000,
  rows: 250_000,
  answerBytes: 64 * 2 ** 20,
  embeddedMemoryBytes: 2 ** 30,
  atOnce: 4,
} as const;

export const tooSlow = (timeoutMs: number) =>
  `the query was stopped after ${timeoutMs / 1000} s; the server's ALLOT_SQL_TIMEOUT_MS sets that limit`;

/** The request is at fault, or past a limit. */
export class QueryError extends InputError {}

/** The database is down or behind. The same request may succeed later. */
export class ProjectionUnavailable extends Error {}
