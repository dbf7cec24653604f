import type { PgTable } from 'drizzle-orm/pg-core';
import { Cluster } from '../../cluster/cluster.ts';
import type { Sealed } from '../../contract/entries.ts';
import { keyOf, Rows, RUN_ROWS } from './bulk.ts';
import { LIVE, namesOf, noChanges, PAST } from './changes.ts';
import { Recorder } from './recorder.ts';

/** A batch is full at this many rows, or this much of the ledger's text, which bounds memory. */
const FULL = { rows: 40_000, characters: 16 * 2 ** 20 };

/** What a run of entries does to the tables, ready to be sent. */
export interface Batch {
  entries: number;
  past: { table: PgTable; rows: Rows }[];
  /** See `Edits`. */
  live: { table: PgTable; add: Rows; put: Rows; drop: Rows }[];
}

const emptyPast = () => namesOf(PAST).map((name) => ({ name, table: PAST[name], rows: new Rows(PAST[name]) }));

/** Gathers the changes of every cluster of a ledger into batches. */
export class Recording {
  readonly recorders = new Map<string, Recorder>();
  readonly #touched = new Set<Recorder>();
  #changes = noChanges();
  #past = emptyPast();
  #entries = 0;
  #rows = 0;
  #encodedRows = 0;
  #characters = 0;

  constructor(clusters: Iterable<Cluster> = []) {
    for (const cluster of clusters) this.recorders.set(cluster.name, new Recorder(cluster));
  }

  get isEmpty() {
    return this.#rows === 0;
  }

  get isFull() {
    return this.#rows >= FULL.rows || this.#characters >= FULL.characters;
  }

  record(sealed: Sealed) {
    const name = sealed.entry.cluster;
    let recorder = this.recorders.get(name);
    if (!recorder) {
      recorder = new Recorder(new Cluster(name));
      this.recorders.set(name, recorder);
    }
    this.#touched.add(recorder);
    this.#rows += recorder.record(sealed, this.#changes);
    this.#characters += sealed.line.length;
    this.#entries++;
    if (this.#rows - this.#encodedRows >= RUN_ROWS) this.#encodePast();
  }

  /** Makes the next drain give every live row. */
  touchAll() {
    for (const recorder of this.recorders.values()) {
      recorder.touchAll();
      this.#touched.add(recorder);
    }
  }

  drain(): Batch {
    this.#encodePast();
    for (const recorder of this.#touched) recorder.drain(this.#changes);
    this.#touched.clear();
    const live = namesOf(LIVE).map((name) => {
      const [table, { add, put, drop }] = [LIVE[name], this.#changes.live[name]];
      const keys = new Rows(table, keyOf(table));
      return { table, add: new Rows(table).add(add), put: new Rows(table).add(put), drop: keys.add(drop) };
    });
    const batch = { entries: this.#entries, past: this.#past, live };
    [this.#changes, this.#past] = [noChanges(), emptyPast()];
    [this.#entries, this.#rows, this.#encodedRows, this.#characters] = [0, 0, 0, 0];
    return batch;
  }

  /** Rows that waited for the end of their batch as objects would be copied by the garbage collector, twice. */
  #encodePast() {
    for (const { name, rows } of this.#past) rows.add(this.#changes.past[name].splice(0));
    this.#encodedRows = this.#rows;
  }
}
