// Loads an export into an empty ledger of any kind and partition count, with the snapshots that index it.

import type { Logger } from 'pino';
import type { Sealed } from '../../contract/entries.ts';
import { InputError } from '../../contract/errors.ts';
import { quote } from '../../contract/fields.ts';
import type { Ledger, Writer } from '../../ledger/ledger.ts';
import type { Ports } from '../../worker/ports.ts';
import { lengthOf, type Progress, recover, SNAPSHOT_BYTES } from '../../worker/recovery.ts';
import type { Worker } from '../../worker/worker.ts';
import { describeFinding } from '../findings.ts';
import { entriesIn } from '../lines.ts';
import { type ClusterReport, Verifier } from '../verify.ts';
import { inputSpan, type Taken, type Waiting } from './input.ts';

/** Stands for the input offset until the last commit. A worker refuses a ledger that ends with it. */
const UNFINISHED = -1;
/** A relay whose place lies past the ledger's end sends the commands that are still open, and no others. */
const PAST_THE_END = Number.MAX_SAFE_INTEGER;

export interface RestoreOptions {
  /** The export's lines, from the start each time: once to check them, and once to write them. */
  source(stage: 'checking' | 'writing'): AsyncIterable<string[]>;
  /** Without it, input that the export cannot account for is refused. */
  waiting?: Waiting;
  log: Logger;
}

export interface Restoration {
  clusters: (Pick<ClusterReport, 'cluster' | 'position' | 'hash'> & { partition: number })[];
  /** Offsets of input that a worker has yet to read. */
  waiting: number;
}

type Target = Pick<Ports, 'ledger'> & Partial<Pick<Ports, 'inbox' | 'outbox'>>;

interface Part {
  partition: number;
  worker: Worker;
  progress: Progress;
}

/** Reads the whole export before anything is written. Also finds the last input that it took from each partition. */
async function inspect(lines: AsyncIterable<string[]>, parts: Part[]) {
  const held = parts.flatMap(({ worker }) => [...worker.machines.values()].map(({ cluster }) => cluster.head));
  if (held[0] && !parts.some(({ progress }) => progress.input === UNFINISHED)) {
    throw new InputError(
      `this ledger already holds cluster ${quote(held[0].cluster)}, up to position ${held[0].position}; ` +
        'restore under a new KAFKA_TOPIC_PREFIX. Nothing was changed.',
    );
  }
  const verifier = new Verifier({ decide: false, anchors: held });
  const lastTaken = new Map<number, Taken>();
  for await (const batch of lines) {
    for (const line of batch) {
      const entry = verifier.take(line)?.entry;
      if ((entry?.kind !== 'event' && entry?.kind !== 'rejection') || entry.origin?.via !== 'kafka') continue;
      const { partition } = entry.origin;
      if (entry.time >= (lastTaken.get(partition)?.time ?? '')) lastTaken.set(partition, entry);
    }
  }
  const { findings, clusters } = verifier.finish();
  const [fault] = findings;
  if (fault?.kind === 'anchor') {
    throw new InputError('this ledger holds part of another export; finish with that file. Nothing was changed.');
  }
  if (fault) throw new InputError(`the export is not sound: ${describeFinding(fault)}. Nothing was changed.`);
  if (clusters.length === 0) throw new InputError('the export holds no entries');
  return { clusters, lastTaken };
}

async function append(
  { ledger, inbox }: Target,
  { partition, worker, progress }: Part,
  writer: Writer,
  offered: Sealed[],
) {
  const headOf = (cluster: string) => worker.machines.get(cluster)?.cluster.head.position ?? 0;
  const entries = offered.filter(
    ({ entry }) => ledger.partitionOf(entry.cluster) === partition && entry.position > headOf(entry.cluster),
  );
  if (entries.length === 0) return;
  for (const sealed of entries) worker.replay(sealed);
  // A ledger without an inbox stores no input offset, so nothing would ever lift the mark from its snapshots.
  const input = inbox ? UNFINISHED : 0;
  const span = await writer.append({ entries, input });
  progress.advance(span, entries[0]?.hash, lengthOf(entries.map(({ line }) => line)), input);
  if (progress.isSnapshotDue(SNAPSHOT_BYTES)) await progress.snapshot(worker, ledger, partition);
}

/** Makes sure that no worker wrote between the look at the partition and its fencing. */
async function requireUnchanged(ledger: Ledger, { partition, progress }: Part): Promise<void> {
  for await (const { lines } of ledger.read(partition, progress.offset)) {
    if (lines.length > 0) throw new InputError('a worker is writing to this ledger. Nothing was changed.');
  }
}

/** A restore into Kafka that was interrupted goes on where it stopped. */
export async function restoreLedger(target: Target, { source, waiting, log }: RestoreOptions): Promise<Restoration> {
  const { ledger } = target;
  const parts: Part[] = [];
  for (let partition = 0; partition < ledger.partitions; partition++) {
    parts.push({ partition, ...(await recover(ledger, partition, log, new AbortController().signal)) });
  }
  const { clusters, lastTaken } = await inspect(source('checking'), parts);
  const planned = [];
  for (const part of parts) {
    planned.push({
      part,
      ...(await inputSpan(target.inbox?.(part.partition), lastTaken.get(part.partition), waiting)),
    });
  }
  const opened: { part: Part; from: number; writer: Writer }[] = [];
  try {
    for (const { part, from } of planned) opened.push({ part, from, writer: await ledger.writer(part.partition) });
    for (const { part } of opened) await requireUnchanged(ledger, part);
    for (const { writer } of opened) await writer.append({ entries: [], input: UNFINISHED });
    for await (const entries of entriesIn(source('writing'))) {
      for (const { part, writer } of opened) await append(target, part, writer, entries);
    }
    for (const { part, from, writer } of opened) {
      await target.outbox?.(part.partition).keep(PAST_THE_END);
      await writer.append({ entries: [], input: from });
    }
  } finally {
    for (const { writer } of opened) await writer.close();
  }
  return {
    clusters: clusters.map(({ cluster, position, hash }) => ({
      cluster,
      position,
      hash,
      partition: ledger.partitionOf(cluster),
    })),
    waiting: planned.reduce((sum, { from, end }) => sum + end - from, 0),
  };
}
