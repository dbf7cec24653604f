// The ledger's port. A ledger is a few partitions, each one sequence of lines in which its clusters' entries mingle.
// An offset is a place in a partition: a byte in the file, or a record in Kafka. Every partition starts at offset 0.
import type { Sealed } from '../contract/entries.ts';

/** The stretch of a partition from `start` up to, but not including, `next`. */
export interface Span {
  start: number;
  next: number;
}

export interface Batch extends Span {
  /** As they are stored: `unseal` checks and reads one. There may be none. */
  lines: string[];
  /** The offset of the first input that the ledger has not taken by `next`, where inputs have offsets. */
  input?: number;
}

export interface Commit {
  entries: Sealed[];
  /** Negative while a restore is under way, which keeps workers off the partition. */
  input?: number;
  /** For senders in other processes, which learn from the ledger what became of their events. Any JSON values. */
  answers?: unknown[];
}

export interface Writer {
  /** Resolves once the commit is durable. After an error its outcome is unknown, and the writer must be closed. */
  append(commit: Commit): Promise<Span>;
  close(): Promise<void>;
}

/** Where a partition's snapshots are kept, by the offset that they stand at. Any of them may be lost. */
export interface Shelf {
  /** In ascending order. */
  offsets(): Promise<number[]>;
  get(offset: number): AsyncIterable<Buffer>;
  put(offset: number, bytes: Buffer): Promise<void>;
}

export interface Ledger {
  readonly partitions: number;
  partitionOf(cluster: string): number;
  /** The offset after the last durable entry. */
  end(partition: number): Promise<number>;
  /**
   * Durable entries only, from an offset that a span gave. It ends at the present end; with `follow` it waits for
   * more, and ends without an error when that signal aborts. It throws if `from` lies outside the partition.
   */
  read(partition: number, from: number, follow?: AbortSignal): AsyncIterable<Batch>;
  /** Becomes the partition's one writer: no earlier one can append any more, and `end` covers all that they wrote. */
  writer(partition: number): Promise<Writer>;
  shelf(partition: number): Shelf;
  close(): Promise<void>;
}

export type LedgerReader = Pick<Ledger, 'partitions' | 'end' | 'read'> & {
  shelf(partition: number): Pick<Shelf, 'offsets' | 'get'>;
};

/** Something that only an operator can mend, so that trying again is of no use. The message says how. */
export class SetupError extends Error {}
