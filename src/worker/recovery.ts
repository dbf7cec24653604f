// Brings a partition's clusters back into memory, and takes the snapshots that keep that quick.
import type { Logger } from 'pino';
import { BrokenChain } from '../cluster/evolve.ts';
import { restore, snapshot } from '../cluster/snapshot.ts';
import type { Sealed } from '../contract/entries.ts';
import { quote } from '../contract/fields.ts';
import { LedgerError, unseal } from '../ledger/chain.ts';
import type { Ledger, Span } from '../ledger/ledger.ts';
import { headers, loadSnapshot, type Snapshot, saveSnapshot } from '../ledger/snapshots.ts';
import { Worker } from './worker.ts';

/** The least growth of the ledger between snapshots. */
export const SNAPSHOT_BYTES = 4 << 20;

/** How far the ledger is in memory, and what has come since the last snapshot. */
export class Progress {
  offset = 0;
  input = 0;
  #anchor?: Snapshot['anchor'];
  #bytesSinceSnapshot = 0;
  #snapshotBytes = 0;

  resumeAt({ offset, input = 0, clusters }: Snapshot): void {
    this.offset = offset;
    this.input = input;
    this.#bytesSinceSnapshot = 0;
    this.#snapshotBytes = clusters.reduce((sum, { lines }) => sum + lengthOf(lines), 0);
  }

  advance({ start, next }: Span, lastHash: string | undefined, bytes: number, input = this.input): void {
    this.offset = next;
    this.input = input;
    this.#bytesSinceSnapshot += bytes;
    if (lastHash) this.#anchor = { offset: start, hash: lastHash };
  }

  /**
   * Once the ledger has grown by `times` the size of the last one. So snapshots cost a fixed share of the work however
   * large the clusters, and a restart reads a few times the live state however long the history.
   */
  isSnapshotDue(atLeastBytes: number, times = 1): boolean {
    return this.#bytesSinceSnapshot >= times * Math.max(atLeastBytes, this.#snapshotBytes);
  }

  /** The worker must hold exactly what the ledger holds. It may go on as soon as this has returned its promise. */
  async snapshot(worker: Worker, ledger: Ledger, partition: number): Promise<void> {
    if (!this.#anchor) return;
    const clusters = [...worker.machines.values()].map(({ cluster }) => {
      const { position, time } = cluster.head;
      return { cluster: cluster.name, position, time, lines: [...snapshot(cluster)] };
    });
    const taken = { offset: this.offset, input: this.input, anchor: this.#anchor, clusters };
    this.resumeAt(taken);
    await saveSnapshot(ledger, partition, taken);
  }
}

export const lengthOf = (lines: string[]) => lines.reduce((sum, line) => sum + line.length, 0);

async function fromSnapshot(ledger: Ledger, partition: number, log: Logger) {
  const [worker, progress] = [new Worker(), new Progress()];
  for await (const header of headers(ledger, partition)) {
    const found = await loadSnapshot(ledger, partition, header);
    if (!found) {
      log.warn({ offset: header.offset }, 'passing over a damaged snapshot');
      continue;
    }
    const clusters = found.clusters.flatMap(({ lines }) => restore(lines) ?? []);
    if (clusters.length === found.clusters.length) {
      for (const cluster of clusters) worker.adopt(cluster);
      progress.resumeAt(found);
    } else log.warn('the snapshots are of another version; reading the whole ledger');
    break;
  }
  return { worker, progress };
}

/** The fold's errors are the ledger's here: reading the same entries again would give the same. */
function replay(worker: Worker, sealed: Sealed): void {
  const { cluster, position } = sealed.entry;
  try {
    worker.replay(sealed);
  } catch (cause) {
    if (cause instanceof BrokenChain) throw new LedgerError(`${cause.message}; run \`allot verify\``);
    throw new LedgerError(`position ${position} of cluster ${quote(cluster)} cannot be applied: ${cause}`, { cause });
  }
}

/** Gives up, by throwing, when the signal aborts. */
export async function recover(ledger: Ledger, partition: number, log: Logger, signal: AbortSignal) {
  const { worker, progress } = await fromSnapshot(ledger, partition, log);
  for await (const batch of ledger.read(partition, progress.offset)) {
    const entries = batch.lines.map(unseal);
    for (const sealed of entries) replay(worker, sealed);
    progress.advance(batch, entries.at(-1)?.hash, lengthOf(batch.lines), batch.input);
    signal.throwIfAborted();
  }
  return { worker, progress };
}
