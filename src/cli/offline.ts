// What `--from` gives: the ledger that a file holds, or the one that its events would make.
import { entryOn } from '../audit/lines.ts';
import { Spans } from '../audit/spans.ts';
import { Cluster } from '../cluster/cluster.ts';
import { evolve } from '../cluster/evolve.ts';
import type { Sealed } from '../contract/entries.ts';
import { InputError } from '../contract/errors.ts';
import { isBy, parseMoment } from '../contract/moment.ts';
import { isLedgerLine, LedgerError } from '../ledger/chain.ts';
import { readItems } from './documents/documents.ts';
import { completer } from './event-files.ts';
import { chunksOf, faultAt, linesOf, nameOf } from './files.ts';
import { withProgress } from './progress.ts';
import { note } from './text.ts';

const OPENING_BYTES = 256;

/** Looks at the start of a file and gives all of it back, since standard input can be read only once. */
export async function openSource(path: string): Promise<{ isLedger: boolean; chunks: AsyncGenerator<Buffer> }> {
  const rest = chunksOf(path);
  let opening = Buffer.alloc(0);
  while (opening.length < OPENING_BYTES) {
    const { done, value } = await rest.next();
    if (done) break;
    opening = Buffer.concat([opening, value]);
  }
  async function* chunks() {
    yield opening;
    yield* rest;
  }
  return { isLedger: isLedgerLine(opening.toString('utf8', 0, OPENING_BYTES).trimStart()), chunks: chunks() };
}

async function* recorded(path: string, chunks: AsyncGenerator<Buffer>): AsyncGenerator<Sealed[]> {
  let line = 0;
  try {
    for await (const lines of linesOf(path, chunks)) {
      yield lines.flatMap((text) => {
        line++;
        return entryOn(text);
      });
    }
  } catch (error) {
    throw error instanceof LedgerError ? faultAt(path, line, error.message) : error;
  }
}

export async function* simulated(
  path: string,
  chunks: AsyncGenerator<Buffer>,
  cluster?: string,
): AsyncGenerator<Sealed[]> {
  const complete = completer({ cluster });
  const events: unknown[] = [];
  await readItems(path, (value) => events.push(complete(value)), chunks);
  const { Simulation } = await import('../simulator/simulation.ts');
  for (const entries of new Simulation().run(events)) {
    for (const { entry } of entries) if (entry.kind === 'rejection') note(`allot: rejected: ${entry.message}`);
    yield entries;
  }
}

/** The entries of every cluster in a file, each checked against its own hash. `cluster` completes short events. */
export async function* entriesFrom(path: string, cluster?: string): AsyncGenerator<Sealed[]> {
  const { isLedger, chunks } = await openSource(path);
  yield* isLedger ? recorded(path, chunks) : simulated(path, chunks, cluster);
}

/** One cluster's state. If none is named, it is the file's only one, or else `default`. */
export async function clusterFrom(path: string, options: { cluster?: string; at?: string }): Promise<Cluster> {
  const wanted = options.cluster || undefined;
  const moment = options.at === undefined ? undefined : parseMoment(options.at);
  const spans = new Spans();
  const states = new Map<string, Cluster>();
  const stateOf = (name: string) => states.get(name) ?? new Cluster(name);
  for await (const entries of withProgress('reading', entriesFrom(path, wanted))) {
    for (const sealed of entries) {
      const { entry } = sealed;
      spans.note(entry);
      if ((wanted ?? entry.cluster) !== entry.cluster || !isBy(entry, moment)) continue;
      const state = stateOf(entry.cluster);
      states.set(entry.cluster, state);
      evolve(state, sealed);
    }
  }
  const [first, ...others] = spans.clusters;
  if (first === undefined) throw new InputError(`${nameOf(path)} holds no events`);
  const name = wanted ?? (others.length === 0 ? first : 'default');
  spans.require(name, moment);
  return stateOf(name);
}
