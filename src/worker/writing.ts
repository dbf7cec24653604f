// The way out of a term: what the worker has made is committed, then answered, then relayed. These overlap with the
// next decisions, but no one is told anything before it is durable.
import type { Sealed } from '../contract/entries.ts';
import { Bell } from '../ledger/bell.ts';
import type { Writer } from '../ledger/ledger.ts';
import type { Answer, Setting } from './ports.ts';
import { type Progress, SNAPSHOT_BYTES } from './recovery.ts';
import { Relay } from './relay.ts';
import { Stage } from './stage.ts';
import type { Worker } from './worker.ts';

/** Whatever waits to be written stands in front of the next urgent command. */
const WAITING_BYTES = 1 << 20;
/** Taking a snapshot holds everything up, so it waits for a lull, but only until it is this many times overdue. */
const LULL_MS = 500;
const MOST_OVERDUE = 4;

interface Parts {
  partition: number;
  setting: Setting;
  writer: Writer;
  worker: Worker;
  progress: Progress;
  /** Aborted, with the error, when writing or relaying fails. */
  ended: AbortController;
}

interface Work {
  entries: Sealed[];
  answers: Answer[];
  input: number;
  bytes: number;
}

const yieldToIo = () => new Promise((resolve) => setImmediate(resolve));

export class Writing {
  readonly #parts: Parts;
  readonly #commits: Stage<Work>;
  readonly #relay?: Relay;
  #input: number;
  #workedAt = 0;
  #saving?: Promise<void>;

  constructor(parts: Parts) {
    const { partition, setting, progress, ended } = parts;
    const fail = (error: unknown) => ended.abort(error);
    this.#parts = parts;
    this.#input = progress.input;
    this.#commits = new Stage((batch) => this.#commit(batch), fail);
    this.#relay = setting.outbox && new Relay(setting.outbox(partition), fail);
  }

  /** The offset of the first input that has not been handed over. */
  get input(): number {
    return this.#input;
  }

  /** Relays what earlier terms committed and left unsent. */
  async begin(): Promise<void> {
    const { partition, setting, worker, progress } = this.#parts;
    await this.#relay?.catchUp(setting.ledger, partition, progress.offset, worker);
  }

  /** Takes the worker's new entries, which cover the input before that offset. It waits only if it is far behind. */
  async handOver(answers: Answer[] = [], input = this.#input): Promise<void> {
    const entries = this.#parts.worker.drain();
    if (entries.length > 0 || answers.length > 0 || input !== this.#input) {
      const bytes = entries.reduce((sum, { line }) => sum + line.length, 0);
      this.#commits.push({ entries, answers, input, bytes }, bytes);
      this.#input = input;
      this.#workedAt = Date.now();
    }
    await this.#commits.below(WAITING_BYTES);
    await yieldToIo();
  }

  /** Waits until all is committed and relayed, but no longer than the limit. */
  async flush(limitMs: number): Promise<void> {
    const flushed = new Bell();
    void this.#commits
      .drained()
      .then(() => this.#relay?.sent())
      .then(() => flushed.ring());
    await flushed.wait(this.#parts.ended.signal, limitMs);
  }

  /** All must have been handed over, and the worker left alone until this resolves. The saving goes on afterwards. */
  async snapshotIfDue(): Promise<void> {
    const { partition, setting, worker, progress, ended } = this.#parts;
    const { ledger, log, snapshotBytes = SNAPSHOT_BYTES } = setting;
    const isLull = Date.now() - this.#workedAt >= LULL_MS;
    if (this.#saving || !progress.isSnapshotDue(snapshotBytes, isLull ? 1 : MOST_OVERDUE)) return;
    await this.#commits.drained();
    if (ended.signal.aborted) return;
    this.#saving = progress
      .snapshot(worker, ledger, partition)
      .catch((err) => log.warn({ err }, 'a snapshot was not saved; the next start may take longer'))
      .finally(() => {
        this.#saving = undefined;
      });
  }

  /** Commits and relays all that was handed over. */
  async finish(): Promise<void> {
    await this.#commits.drained();
    await this.#relay?.finish();
  }

  /** Resolves once neither the ledger nor a snapshot is being written. */
  async idle(): Promise<void> {
    await this.#commits.drained();
    await this.#saving;
  }

  async #commit(batch: Work[]): Promise<void> {
    const { partition, setting, writer, progress } = this.#parts;
    const entries = batch.flatMap((work) => work.entries);
    const answers = batch.flatMap((work) => work.answers);
    const bytes = batch.reduce((sum, work) => sum + work.bytes, 0);
    const input = batch.at(-1)?.input ?? progress.input;
    const written = setting.metrics.writing(entries);
    const span = await writer.append({ entries, input, answers });
    written();
    progress.advance(span, entries.at(-1)?.hash, bytes, input);
    setting.inbox(partition).settle(input, answers);
    await this.#relay?.offer(entries, span.next, bytes);
  }
}
