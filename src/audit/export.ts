// Turns a ledger's lines into the text of an export, and checks their chain on the way.
import type { Sealed } from '../contract/entries.ts';
import { isBy, type Moment } from '../contract/moment.ts';
import type { Anchor } from './anchors.ts';
import { CSV_HEADING, csvOf } from './csv.ts';
import { Findings } from './findings.ts';
import { Links } from './links.ts';
import { Spans } from './spans.ts';

export interface ExportOptions {
  format: 'jsonl' | 'csv';
  cluster?: string;
  until?: Moment;
}

export class Export {
  readonly findings = new Findings();
  /** The last entry that each cluster has in it. */
  readonly heads = new Map<string, Required<Anchor>>();
  entries = 0;
  readonly #options: ExportOptions;
  readonly #links: Links;
  readonly #spans = new Spans();

  constructor(options: ExportOptions) {
    this.#options = options;
    this.#links = new Links(this.findings, options.cluster);
  }

  /** A whole export keeps even the damaged lines, since they are evidence. */
  async *textOf(batches: AsyncIterable<string[]>): AsyncGenerator<string> {
    const { format, cluster, until } = this.#options;
    const isWhole = format === 'jsonl' && cluster === undefined && !until;
    let heading = format === 'csv' ? CSV_HEADING : '';
    for await (const lines of batches) {
      const wanted = lines.flatMap((line) => this.#take(line) ?? []);
      const kept = isWhole ? lines.filter(Boolean) : wanted.map(({ line }) => line);
      if (kept.length === 0) continue;
      this.entries += kept.length;
      yield heading + (format === 'csv' ? csvOf(wanted) : `${kept.join('\n')}\n`);
      heading = '';
    }
    this.#links.requireCluster();
    // Among several clusters a moment may come before one of them began, or a position past its end.
    const [first, ...others] = this.#spans.clusters;
    if (first !== undefined && (others.length === 0 || this.heads.size === 0)) this.#spans.require(first, until);
  }

  #take(line: string): Sealed | undefined {
    const sealed = this.#links.take(line);
    if (!sealed) return undefined;
    const { entry, hash } = sealed;
    this.#spans.note(entry);
    if (!isBy(entry, this.#options.until)) return undefined;
    this.heads.set(entry.cluster, { cluster: entry.cluster, position: entry.position, hash });
    return sealed;
  }
}
