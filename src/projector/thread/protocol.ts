// What the two threads say to each other.
import type { Answer, Comparison, Location, RebuildProgress, Subject, Trail } from '../projection.ts';
import type { Report } from '../write/follow.ts';
import type { LedgerCalls } from './remote-ledger.ts';

export interface Orders {
  store: Location;
  partitions: number;
  project: boolean;
  queryTimeoutMs: number;
}

/** An error loses its class between threads, so the kind that matters travels as a value. */
export type Reply<T> = { value: T } | { refusal: string };

export interface ThreadCalls {
  query(text: string): Promise<Reply<Answer>>;
  history(subject: Subject): Promise<Reply<Trail>>;
  compare(): Promise<Reply<Comparison>>;
  rebuild(listener: number): Promise<Reply<void>>;
  close(): Promise<void>;
}

export interface HostCalls extends LedgerCalls {
  report(report: Report): void;
  rebuildProgress(listener: number, progress: RebuildProgress): void;
  userStatement(text: string | undefined): void;
}
