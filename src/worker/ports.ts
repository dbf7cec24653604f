// What the worker needs from the world, besides the ledger. Kafka gives one set of these; a single process another.
import type { Logger } from 'pino';
import type { CommandMessage, NoticeMessage } from '../contract/outgoing.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Input, Receipt } from './intake.ts';
import type { WorkerMetrics } from './metrics.ts';

export interface Arrival {
  offset: number;
  input: Input;
  /** Its sender waits for the receipt, under this name. */
  ticket?: string;
}

export type Answer = [ticket: string, receipt: Receipt];

export interface Delivery {
  arrivals: Arrival[];
  /** The offset to go on from. */
  next: number;
  /** Where the input ended when this was read. */
  end: number;
  /** Says what input expired unread before `next`. */
  lost?: string;
}

/** One partition's input. */
export interface Inbox {
  /** A cluster of this partition, for entries about input that has none. */
  readonly strays: string;
  /** The offset after all the input that waits now. */
  end(): Promise<number>;
  /** Goes on until the signal aborts. */
  read(from: number, signal: AbortSignal): AsyncIterable<Delivery>;
  /** Everything before `next` is in the ledger. */
  settle(next: number, answers: Answer[]): void;
  /** Taking this input made the worker throw. When it is read again it must come as a refusal, or it would for ever. */
  quarantine?(offset: number, reason: string): void;
  /** The writer has stopped, and what is not settled will not be by it. */
  abandon?(reason: string): void;
}

/** Where one partition's commands and notices go. */
export interface Outbox {
  send(messages: (CommandMessage | NoticeMessage)[]): Promise<void>;
  /** The ledger offset before which everything was sent, unless that has been forgotten. */
  place(): Promise<number | undefined>;
  keep(place: number): Promise<void>;
}

export interface Roster {
  /** Names this process's partitions each time that they are confirmed, about twice a second, until the signal. */
  attend(confirm: (partitions: number[]) => void, signal: AbortSignal): Promise<void>;
}

export interface Ports {
  ledger: Ledger;
  roster: Roster;
  /** The same one at each call, since it outlives a term. */
  inbox(partition: number): Inbox;
  /** Without one, executors read their commands from the ledger, through the API. */
  outbox?(partition: number): Outbox;
}

export interface Setting extends Ports {
  log: Logger;
  metrics: WorkerMetrics;
  snapshotBytes?: number;
}

/** The events may or may not have been stored. Sending them again under the same ids is safe. */
export class Unavailable extends Error {}
