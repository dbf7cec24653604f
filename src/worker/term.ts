// One spell as a partition's writer: fence, recover, then take input and decide until stopped. Any error ends the
// term, and its memory with it.
import { Bell } from '../ledger/bell.ts';
import { SetupError, type Writer } from '../ledger/ledger.ts';
import type { Answer, Arrival, Delivery, Inbox, Setting } from './ports.ts';
import { type Progress, recover } from './recovery.ts';
import type { Worker } from './worker.ts';
import { Writing } from './writing.ts';

/** Between slices, sockets and heartbeats get their turn. */
const INPUTS_A_SLICE = 250;
/** A decision that took longer than this is followed by a pause for the network. */
const LONG_DECISION_MS = 10;
const IDLE_MS = 1000;
/** A process that stood still for this long may have missed input, so it catches up before any timer fires. */
const STALL_MS = 3000;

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
  readonly #inbox: Inbox;
  readonly #writing: Writing;
  readonly #ended = new AbortController();
  /** Rings when a delivery comes or is taken, and when the term ends. */
  readonly #stirred = new Bell();
  #delivery?: Delivery;

  constructor(partition: number, setting: Setting, writer: Writer, worker: Worker, progress: Progress) {
    this.#partition = partition;
    this.#setting = setting;
    this.#worker = worker;
    this.#inbox = setting.inbox(partition);
    this.#writing = new Writing({ partition, setting, writer, worker, progress, ended: this.#ended });
    this.#ended.signal.addEventListener('abort', () => this.#stirred.ring());
  }

  async run(stop: AbortSignal, onReady: () => void): Promise<void> {
    try {
      await this.#writing.begin();
      this.#prefetch().catch((error) => this.#ended.abort(error));
      await this.#loop(stop, onReady);
      await this.#writing.finish();
      this.#ended.signal.throwIfAborted();
    } finally {
      this.#ended.abort();
      await this.#writing.idle();
    }
  }

  /** Keeps one delivery ready while the one before it is being applied. */
  async #prefetch(): Promise<void> {
    const { signal } = this.#ended;
    for await (const delivery of this.#inbox.read(this.#writing.input, signal)) {
      while (this.#delivery && !signal.aborted) await this.#stirred.wait(signal);
      this.#delivery = delivery;
      this.#stirred.ring();
    }
  }

  async #loop(stop: AbortSignal, onReady: () => void): Promise<void> {
    let backlogEnd = await this.#inbox.end();
    let lookedAt = Date.now();
    while (!stop.aborted && !this.#ended.signal.aborted) {
      const delivery = this.#delivery;
      if (delivery) await this.#apply(delivery);
      const now = Date.now();
      // After a loss the input may have begun anew, and would never reach the end that it had before.
      if (delivery?.lost || now - lookedAt > STALL_MS) backlogEnd = await this.#inbox.end();
      lookedAt = now;
      // The backlog may hold the very recovery that makes a due timer moot.
      const isCaughtUp = this.#writing.input >= backlogEnd;
      if (isCaughtUp) onReady();
      const hasMore = isCaughtUp && (await this.#decide(now));
      await this.#writing.snapshotIfDue();
      if (hasMore || this.#delivery || this.#ended.signal.aborted) continue;
      const wake = isCaughtUp ? this.#worker.nextWake() : Number.POSITIVE_INFINITY;
      await this.#stirred.wait(stop, Math.max(0, Math.min(IDLE_MS, wake - Date.now())));
    }
  }

  async #apply({ arrivals, next, end, lost }: Delivery): Promise<void> {
    this.#delivery = undefined;
    this.#stirred.ring();
    if (lost) {
      this.#setting.log.error(lost);
      this.#worker.recordGap(lost, Date.now(), this.#inbox.strays);
    }
    if (arrivals.length === 0) await this.#writing.handOver([], next);
    for (let from = 0; from < arrivals.length; from += INPUTS_A_SLICE) {
      const to = from + INPUTS_A_SLICE;
      await this.#writing.handOver(this.#take(arrivals.slice(from, to)), arrivals[to]?.offset ?? next);
    }
    this.#setting.metrics.lag(this.#partition, end - next);
  }

  #take(arrivals: Arrival[]): Answer[] {
    const now = Date.now();
    const answers: Answer[] = [];
    for (const { input, offset, ticket } of arrivals) {
      try {
        const receipt = this.#worker.take(input, now);
        if (ticket !== undefined) answers.push([ticket, receipt]);
      } catch (error) {
        this.#inbox.quarantine?.(offset, `allot has a fault that keeps it from applying this event: ${error}`);
        throw error;
      }
    }
    return answers;
  }

  /** Gives whether there may be more to decide. */
  async #decide(now: number): Promise<boolean> {
    const hasMore = this.#worker.decide(now);
    const tookMs = Date.now() - now;
    await this.#writing.handOver();
    // A commit and its relay take several round trips. If each had to wait out a long decision, another cluster's
    // command would wait out a dozen. The limit keeps a distant broker from idling the worker.
    if (hasMore && tookMs > LONG_DECISION_MS) await this.#writing.flush(tookMs / 2);
    return hasMore;
  }
}
