import type { Entry } from '../contract/entries.ts';
import { NotFound } from '../contract/errors.ts';
import { unknownName } from '../contract/fields.ts';
import { type Moment, requireWithin } from '../contract/moment.ts';

/** From when to when each cluster of a ledger runs. Only after its last line can a reader say what is outside. */
export class Spans {
  readonly #spans = new Map<string, { began: string; last: Entry }>();

  get clusters(): string[] {
    return [...this.#spans.keys()];
  }

  note(entry: Entry): void {
    const span = this.#spans.get(entry.cluster);
    if (span) span.last = entry;
    else this.#spans.set(entry.cluster, { began: entry.time, last: entry });
  }

  /** Refuses an unknown cluster, or a moment outside its history, and says what there is. */
  require(cluster: string, ...moments: (Moment | undefined)[]): void {
    const span = this.#spans.get(cluster);
    if (!span) throw new NotFound(unknownName('cluster', cluster, this.clusters));
    for (const moment of moments) if (moment) requireWithin(moment, cluster, span.began, span.last);
  }
}
