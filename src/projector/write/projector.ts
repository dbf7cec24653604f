import { setImmediate as turn } from 'node:timers/promises';
import { Bell } from '../../ledger/bell.ts';
import { unseal } from '../../ledger/chain.ts';
import type { LedgerReader } from '../../ledger/ledger.ts';
import { endsOf, reaches } from '../offsets.ts';
import type { Database } from '../store/store.ts';
import type { Batch, Recording } from './recording.ts';
import type { Start } from './resume.ts';
import { type Mark, storing } from './statement.ts';
import { Sweeper } from './sweeper.ts';

/** An idle projector still writes this often, so that `projection_lag` can tell it from a dead one. */
const HEARTBEAT_MS = 1000;
/** The pause after a batch that leaves no full one. It grows with the load: what changes twice is written once. */
const LINGER_MS = { least: 50, most: 500 };

/** Another projector, a rebuild or a restored backup has changed the tables. */
export class Overtaken extends Error {}

export interface Status {
  entries: number;
  offsets: number[];
  /** When the ledger last held nothing that is not stored. */
  caughtUpAt: number | undefined;
}

export interface Job {
  ledger: LedgerReader;
  schema: string;
  writer: string;
  /** Awaited after each batch, while the next is being folded. */
  onStored(status: Status): void | Promise<void>;
}

/** A batch, and how far into each partition it reaches. */
interface Cut {
  batch: Batch;
  offsets: number[];
}

/** Folds the next batches while the last is being stored. After an error it must be dropped. */
export class Projector {
  readonly #job: Job;
  readonly #recording: Recording;
  readonly #places: Start['places'];
  readonly #sweeper: Sweeper;
  readonly #folded = new Bell();
  readonly #filled = new Bell();
  readonly #drained = new Bell();
  readonly #failed = new AbortController();
  #mark: Mark;
  /** A full batch that waits for the database, while the one after it is folded. */
  #ready: Cut | undefined;
  /** The ledger's ends at some moment. Under load the present end is never reached, but this one is. */
  #goal: { ends: number[]; at: number } | undefined;
  #caughtUpAt: number | undefined;

  constructor({ mark, recording, places }: Start, job: Job) {
    this.#job = job;
    this.#mark = mark;
    this.#recording = recording;
    this.#places = places;
    this.#sweeper = new Sweeper(job.schema);
  }

  /** Stores what the ledger holds now, and with `follow` all that comes, until `stop`. */
  async run(db: Database, stop: AbortSignal, { follow }: { follow: boolean }) {
    const [failed, read] = [this.#failed, new AbortController()];
    const over = AbortSignal.any([stop, failed.signal]);
    const watched = (task: Promise<void>) => task.catch((error) => failed.abort(error));
    const readers = this.#places.map((place, partition) => watched(this.#read(partition, place, over, follow)));
    await Promise.all([
      Promise.all(readers).then(() => read.abort()),
      watched(this.#write(db, AbortSignal.any([over, read.signal]))),
    ]);
    failed.signal.throwIfAborted();
    if (this.#ready) await this.#store(db);
    await this.#store(db);
  }

  async #read(partition: number, place: Start['places'][number], over: AbortSignal, follow: boolean) {
    for await (const { lines, next } of this.#job.ledger.read(partition, place.offset, follow ? over : undefined)) {
      await this.#makeRoom(over);
      if (over.aborted) return;
      this.#fold(lines.slice(place.skip));
      place.skip = Math.max(0, place.skip - lines.length);
      place.offset = next;
      this.#folded.ring();
      if (this.#recording.isFull) this.#filled.ring();
      // Node handles a port's messages without a break while they keep coming, so a statement would stay half sent.
      await turn();
    }
  }

  #fold(lines: string[]) {
    try {
      for (const line of lines) this.#recording.record(unseal(line));
    } catch (error) {
      // The recording may hold half an entry, so the writer must know at once, and not when the read has closed.
      this.#failed.abort(error);
      throw error;
    }
  }

  async #makeRoom(over: AbortSignal) {
    while (this.#recording.isFull && !over.aborted) {
      if (this.#ready) await this.#drained.wait(over);
      else this.#ready = this.#cut();
    }
  }

  #cut(): Cut {
    return { batch: this.#recording.drain(), offsets: this.#places.map(({ offset }) => offset) };
  }

  async #write(db: Database, over: AbortSignal) {
    const recording = this.#recording;
    while (!over.aborted) {
      await this.#setGoal();
      if (over.aborted) return;
      const began = Date.now();
      await this.#store(db);
      const linger = Math.min(LINGER_MS.least + 2 * (Date.now() - began), LINGER_MS.most);
      if (!this.#ready && !recording.isFull) await this.#filled.wait(over, linger);
      if (!this.#ready && recording.isEmpty) await this.#folded.wait(over, HEARTBEAT_MS);
    }
  }

  async #setGoal() {
    const at = Date.now();
    if (this.#goal || at - (this.#caughtUpAt ?? 0) < HEARTBEAT_MS / 2) return;
    this.#goal = { at, ends: await endsOf(this.#job.ledger) };
  }

  async #store(db: Database) {
    const { schema, writer, onStored } = this.#job;
    const { batch, offsets } = this.#ready ?? this.#cut();
    this.#ready = undefined;
    if (this.#goal && reaches(offsets, this.#goal.ends)) [this.#caughtUpAt, this.#goal] = [this.#goal.at, undefined];
    const caughtUpAt = this.#caughtUpAt;
    const [from, to] = [this.#mark, { writer, entries: this.#mark.entries + batch.entries }];
    const statement = storing(schema, batch, { from, to, offsets, behindMs: caughtUpAt && Date.now() - caughtUpAt });
    const stored = db.execute(statement).execute();
    this.#drained.ring();
    if ((await stored).rows.length === 0) throw new Overtaken('the tables have changed under the projector');
    this.#mark = to;
    await onStored({ entries: to.entries, offsets, caughtUpAt });
    await this.#sweeper.sweepAfter(db, batch);
  }
}
