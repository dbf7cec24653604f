import { Cluster } from '../../cluster/cluster.ts';
import type { Sealed } from '../../contract/entries.ts';
import { type Changes, noChanges } from './changes.ts';
import { Recorder } from './recorder.ts';

/** A batch is full at this many rows, or this much of the ledger's text, which bounds memory. */
const FULL = { rows: 40_000, characters: 16 * 2 ** 20 };

/** Gathers the changes of every cluster of a ledger into batches. */
export class Recording {
  readonly recorders = new Map<string, Recorder>();
  readonly #touched = new Set<Recorder>();
  #changes = noChanges();
  #rows = 0;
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
  }

  /** Makes the next drain give every live row. */
  touchAll() {
    for (const recorder of this.recorders.values()) {
      recorder.touchAll();
      this.#touched.add(recorder);
    }
  }

  drain(): Changes {
    const changes = this.#changes;
    for (const recorder of this.#touched) recorder.drain(changes);
    this.#touched.clear();
    this.#changes = noChanges();
    this.#rows = 0;
    this.#characters = 0;
    return changes;
  }
}
