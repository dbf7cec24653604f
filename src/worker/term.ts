// One spell as a partition's writer: fence, recover, then take input and decide until stopped. Deciding, writing and
// relaying overlap, but no one is told anything before it is durable. Any error ends the term, and its memory with it.
import type { Logger } from 'pino';
import type { Sealed } from '../contract/entries.ts';
import { Bell } from '../ledger/bell.ts';
import { SetupError, type Writer } from '../ledger/ledger.ts';
import type { WorkerMetrics } from './metrics.ts';
import type { Answer, Arrival, Delivery, Inbox, Ports } from './ports.ts';
import { type Progress, recover, SNAPSHOT_BYTES } from './recovery.ts';
import { openCommands, Relay } from './relay.ts';
import { Stage } from './stage.ts';
import type { Worker } from './worker.ts';

/** Between slices, sockets and heartbeats get their turn. */
const INPUTS_A_SLICE = 250;
/** Whatever waits to be written stands in front of the next urgent command. */
const WAITING_BYTES = 1 << 20;
/** A decision that took longer than this is followed by a pause for the network. */
const LONG_DECISION_MS = 10;
const IDLE_MS = 1000;
/** A process that stood still for this long may have missed input, so it catches up before any timer fires. */
const STALL_MS = 3000;
/** Taking a snapshot holds everything up, so it waits for a lull, but only until it is this many times overdue. */
const LULL_MS = 500;
const MOST_OVERDUE = 4;

export interface Setting extends Ports {
  log: Logger;
  metrics: WorkerMetrics;
  snapshotBytes?: number;
}

interface Work {
  entries: Sealed[];
  answers: Answer[];
  input: number;
  bytes: number;
}

const yieldToIo = () => new Promise((resolve) => setImmediate(resolve));

/** Resolves once `stop` has aborted and the last batch is written. `onReady` tells that the backlog is applied. */
export async function serveTerm(partition: number, setting: Setting, stop: AbortSignal, onReady: () => void) {
  const writer = await setting.ledger.writer(partition);
  try {
    const { worker, progress } = await recover(setting.ledger, partition, setting.log, stop);
    if (progress.input < 0) {
      throw new SetupError('a restore into this ledger did not finish; run `allot restore` again with the same file');
    }
    await new Term(partition, setting, writer, worker, progress).run(stop, onReady);
  } finally {
    await writer.close();
  }
}

class Term {
  readonly #partition: number;
  readonly #setting: Setting;
  readonly #worker: Worker;
  readonly #progress: Progress;
  readonly #inbox: Inbox;
  readonly #relay?: Relay;
  readonly #writing: Stage<Work>;
  readonly #ended = new AbortController();
  readonly #stirred = new Bell();
  readonly #fail = (error: unknown) => {
    this.#ended.abort(error);
    this.#stirred.ring();
  };
  #delivery?: Delivery;
  /** The offset of the first input that the worker has not taken. */
  #input: number;
  #workedAt = 0;
  #saving?: Promise<void>;

  constructor(partition: number, setting: Setting, writer: Writer, worker: Worker, progress: Progress) {
    this.#partition = partition;
    this.#setting = setting;
    this.#worker = worker;
    this.#progress = progress;
    this.#input = progress.input;
    this.#inbox = setting.inbox(partition);
    this.#relay = setting.outbox && new Relay(setting.outbox(partition), this.#fail);
    this.#writing = new Stage((batch) => this.#write(writer, batch), this.#fail);
  }

  async run(stop: AbortSignal, onReady: () => void): Promise<void> {
    try {
      const open = () => openCommands(this.#worker);
      await this.#relay?.catchUp(this.#setting.ledger, this.#partition, this.#progress.offset, open);
      this.#prefetch().catch(this.#fail);
      await this.#loop(stop, onReady);
      await this.#writing.drained();
      await this.#relay?.finish();
      this.#ended.signal.throwIfAborted();
    } finally {
      this.#ended.abort();
      await this.#writing.drained();
      await this.#saving;
    }
  }

  /** Keeps one delivery ready while the one before it is being applied. */
  async #prefetch(): Promise<void> {
    const { signal } = this.#ended;
    for await (const delivery of this.#inbox.read(this.#input, signal)) {
      while (this.#delivery && !signal.aborted) await this.#stirred.wait(signal);
      this.#delivery = delivery;
      this.#stirred.ring();
    }
  }

  async #loop(stop: AbortSignal, onReady: () => void): Promise<void> {
    let backlogEnd = await this.#inbox.end();
    let lookedAt = Date.now();
    while (!stop.aborted && !this.#ended.signal.aborted) {
      await this.#takeDelivery();
      const now = Date.now();
      const stalled = now - lookedAt > STALL_MS;
      lookedAt = now;
      if (stalled) backlogEnd = await this.#inbox.end();
      // The backlog may hold the very recovery that makes a due timer moot.
      const isCaughtUp = this.#input >= backlogEnd;
      if (isCaughtUp) onReady();
      const hasMore = isCaughtUp && this.#worker.decide(now);
      const tookMs = Date.now() - now;
      await this.#hand([], this.#input);
      if (hasMore && tookMs > LONG_DECISION_MS) await this.#flush(tookMs / 2);
      await this.#snapshotIfDue();
      if (hasMore || this.#delivery || this.#ended.signal.aborted) continue;
      const wake = isCaughtUp ? this.#worker.nextWake() : Number.POSITIVE_INFINITY;
      await this.#stirred.wait(stop, Math.max(0, Math.min(IDLE_MS, wake - Date.now())));
    }
  }

  async #takeDelivery(): Promise<void> {
    if (!this.#delivery) return;
    const { arrivals, next, end, lost } = this.#delivery;
    this.#delivery = undefined;
    this.#stirred.ring();
    if (lost) {
      this.#setting.log.error(lost);
      this.#worker.recordGap(lost, Date.now(), this.#inbox.strays);
    }
    for (let from = 0; from === 0 || from < arrivals.length; from += INPUTS_A_SLICE) {
      const now = Date.now();
      const answers: Answer[] = [];
      for (const arrival of arrivals.slice(from, from + INPUTS_A_SLICE)) {
        const receipt = this.#take(arrival, now);
        if (arrival.ticket !== undefined) answers.push([arrival.ticket, receipt]);
      }
      const upTo = arrivals[from + INPUTS_A_SLICE]?.offset ?? next;
      await this.#hand(answers, upTo);
    }
    this.#setting.metrics.lag(this.#partition, end - next);
  }

  #take({ input, offset }: Arrival, now: number) {
    try {
      return this.#worker.take(input, now);
    } catch (error) {
      this.#inbox.quarantine?.(offset, `allot has a fault that keeps it from applying this event: ${error}`);
      throw error;
    }
  }

  /** Passes what the worker has made to the writing stage, and waits only if that is far behind. */
  async #hand(answers: Answer[], input: number): Promise<void> {
    const entries = this.#worker.drain();
    const bytes = entries.reduce((sum, { line }) => sum + line.length, 0);
    const isNews = entries.length > 0 || answers.length > 0 || input !== this.#input;
    if (isNews) {
      this.#writing.push({ entries, answers, input, bytes }, bytes);
      this.#workedAt = Date.now();
    }
    this.#input = input;
    await this.#writing.below(WAITING_BYTES);
    await yieldToIo();
  }

  /**
   * A commit and its relay take several round trips. If each had to wait out a long decision, another cluster's command
   * would wait out a dozen. The limit keeps a distant broker from idling the worker.
   */
  async #flush(limitMs: number): Promise<void> {
    const flushed = new Bell();
    void this.#writing
      .drained()
      .then(() => this.#relay?.sent())
      .then(() => flushed.ring());
    await flushed.wait(this.#ended.signal, limitMs);
  }

  async #write(writer: Writer, batch: Work[]): Promise<void> {
    const entries = batch.flatMap((work) => work.entries);
    const answers = batch.flatMap((work) => work.answers);
    const bytes = batch.reduce((sum, work) => sum + work.bytes, 0);
    const input = batch.at(-1)?.input ?? this.#progress.input;
    const written = this.#setting.metrics.writing(entries);
    const span = await writer.append({ entries, input, answers });
    written();
    this.#progress.advance(span, entries[0]?.hash, bytes, input);
    this.#inbox.settle(input, answers);
    await this.#relay?.offer(entries, span.next, bytes);
  }

  async #snapshotIfDue(): Promise<void> {
    const { ledger, log, snapshotBytes = SNAPSHOT_BYTES } = this.#setting;
    const isLull = Date.now() - this.#workedAt >= LULL_MS;
    if (this.#saving || !this.#progress.isSnapshotDue(snapshotBytes, isLull ? 1 : MOST_OVERDUE)) return;
    await this.#writing.drained();
    if (this.#ended.signal.aborted) return;
    this.#saving = this.#progress
      .snapshot(this.#worker, ledger, this.#partition)
      .catch((err) => log.warn({ err }, 'a snapshot was not saved; the next start may take longer'))
      .finally(() => {
        this.#saving = undefined;
      });
  }
}
