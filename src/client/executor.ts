// An executor's duties: run open commands in parallel, but one at a time for a replica; check that each is still open
// just before it runs; never guess an outcome; and keep offering an answer until it is durable.

import type { CommandMessage } from '../contract/outgoing.ts';
import { Bell, pause } from '../ledger/bell.ts';
import { Backlog, subjectOf } from './backlog.ts';
import { type CommandFilter, type Desk, persist } from './desk.ts';

const POLL_SECONDS = 30;
const MOST_QUEUED = 100_000;
/** Ids travel in a URL. */
const IDS_A_CHECK = 200;
const ANSWERS_A_BATCH = 1000;
const ERROR_LENGTH = 1000;

/** Throw it to say that the command could not be carried out, and that what was begun has been undone. */
export class CommandFailed extends Error {}

/**
 * Resolves when the command is done. After any error but `CommandFailed` the outcome is unknown, so it is run again.
 * The signal aborts if the command is no longer open, or the executor can wait no longer.
 */
export type CarryOut = (command: CommandMessage, signal: AbortSignal) => Promise<void>;

export interface ExecutorOptions extends Pick<CommandFilter, 'node' | 'type'> {
  /** Stops it: running commands have `graceMs` to finish, and are answered. */
  signal?: AbortSignal;
  parallel?: number;
  /** Stop once there has been nothing to do for this long. */
  idleMs?: number;
  graceMs?: number;
  /** Between tries of a command whose outcome is unknown, and between checks of those that run long. */
  patienceMs?: number;
  /** Hears of each answer, and of each setback that it will get over by itself. */
  report?(news: News): void;
}

export type News =
  | { kind: 'succeeded' | 'closed'; command: CommandMessage }
  | { kind: 'failed' | 'unknown'; command: CommandMessage; error: string }
  | { kind: 'unreachable' | 'rejected'; error: string };

interface Job {
  command: CommandMessage;
  stop: AbortController;
  startedAt: number;
}

const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Runs until it is stopped or idle. It outlasts a server that is away, and rejects only if it is refused. */
export async function execute(desk: Desk, carryOut: CarryOut, options: ExecutorOptions = {}): Promise<void> {
  return new Executor(desk, carryOut, options).run();
}

class Executor {
  readonly #desk: Desk;
  readonly #carryOut: CarryOut;
  readonly #options: ExecutorOptions & { parallel: number; graceMs: number; patienceMs: number };
  readonly #source = `allot-exec/${crypto.randomUUID().slice(0, 8)}`;
  /** The ids of all that it has in hand, from their arrival until their answer is durable. */
  readonly #known = new Set<string>();
  readonly #backlog = new Backlog();
  readonly #running = new Map<string, Job>();
  readonly #answers: { type: string; data: { command: string; error?: string } }[] = [];
  readonly #changed = new Bell();
  /** Nothing new is begun. */
  readonly #stopping = new AbortController();
  /** Nothing more is waited for. */
  readonly #over = new AbortController();
  /** When it last saw that it had work; nothing while the server cannot be asked. */
  #busyAt: number | undefined;

  constructor(desk: Desk, carryOut: CarryOut, options: ExecutorOptions) {
    const { parallel = 32, graceMs = 15_000, patienceMs = 2000 } = options;
    if (!(parallel >= 1)) throw new RangeError('parallel must be at least 1');
    this.#desk = desk;
    this.#carryOut = carryOut;
    this.#options = { ...options, parallel, graceMs, patienceMs };
  }

  async run(): Promise<void> {
    const { signal, graceMs } = this.#options;
    const stop = () => this.#stopping.abort();
    const faults: unknown[] = [];
    const guarded = (loop: Promise<void>) =>
      loop.catch((error) => {
        if (error?.name !== 'AbortError') faults.push(error);
        stop();
      });
    const loops = [this.#poll(), this.#dispatch(), this.#sweep(), this.#answer()].map(guarded);
    void pause(signal).then(stop);
    await pause(this.#stopping.signal);

    const deadline = Date.now() + graceMs;
    const isBusy = () => this.#running.size > 0 || (this.#answers.length > 0 && faults.length === 0);
    while (isBusy() && Date.now() < deadline) await this.#changed.wait(undefined, deadline - Date.now());
    this.#over.abort();
    for (const job of this.#running.values()) job.stop.abort();
    while (this.#running.size > 0) await this.#changed.wait();
    await Promise.all(loops);
    if (faults.length > 0) throw faults[0];
  }

  #persist<T>(attempt: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const goOn = ({ message }: Error, failures: number) => {
      this.#busyAt = undefined;
      if (failures === 1) this.#options.report?.({ kind: 'unreachable', error: message });
      return true;
    };
    return persist(attempt, goOn, signal);
  }

  async #poll() {
    const { signal } = this.#stopping;
    const { node, type, idleMs = Number.POSITIVE_INFINITY } = this.#options;
    let after: string | undefined;
    const next = async () => {
      const waitSeconds = this.#busyAt === undefined ? 0 : Math.min(POLL_SECONDS, Math.ceil(idleMs / 4000));
      const filter = { state: 'open' as const, node, type, after, waitSeconds };
      // After an error or a lull it starts over, since the server may be back with another ledger.
      after = undefined;
      return this.#desk.commands(filter, signal);
    };
    while (!signal.aborted) {
      const commands = await this.#persist(next, signal);
      after = commands.at(-1)?.sequence;
      for (const command of commands) if (!this.#known.has(command.id)) this.#enqueue(command);
      if (this.#known.size > 0 || this.#busyAt === undefined) this.#busyAt = Date.now();
      else if (Date.now() - this.#busyAt >= idleMs) this.#stopping.abort();
      while (this.#known.size > MOST_QUEUED && !signal.aborted) await this.#changed.wait(signal);
    }
  }

  #enqueue(command: CommandMessage) {
    this.#known.add(command.id);
    this.#backlog.add(command);
    this.#changed.ring();
  }

  async #openAmong(commands: CommandMessage[]): Promise<Set<string>> {
    const { signal } = this.#stopping;
    const open = new Set<string>();
    for (let from = 0; from < commands.length; from += IDS_A_CHECK) {
      const id = commands.slice(from, from + IDS_A_CHECK).map((command) => command.id);
      const found = await this.#persist(() => this.#desk.commands({ state: 'open', id }, signal), signal);
      for (const command of found) open.add(command.id);
    }
    return open;
  }

  async #dispatch() {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      const running = [...this.#running.values()].map(({ command }) => command);
      const chosen = this.#backlog.take(running, this.#options.parallel);
      if (chosen.length === 0) await this.#changed.wait(signal);
      const open = await this.#openAmong(chosen);
      for (const command of chosen) {
        if (open.has(command.id) && !signal.aborted) void this.#work(command);
        else this.#known.delete(command.id);
      }
    }
  }

  async #work(command: CommandMessage) {
    const { report, patienceMs } = this.#options;
    const stop = new AbortController();
    this.#running.set(subjectOf(command), { command, stop, startedAt: Date.now() });
    try {
      await this.#carryOut(command, stop.signal);
      // What was told to stop may have stopped halfway, and still ended quietly.
      stop.signal.throwIfAborted();
      this.#answers.push({ type: 'command.succeeded', data: { command: command.id } });
      report?.({ kind: 'succeeded', command });
    } catch (thrown) {
      const error = messageOf(thrown);
      if (stop.signal.aborted) this.#known.delete(command.id);
      else if (thrown instanceof CommandFailed) {
        const storable = error.slice(0, ERROR_LENGTH).replace(/\0|\p{Surrogate}/gu, '?');
        this.#answers.push({ type: 'command.failed', data: { command: command.id, error: storable } });
        report?.({ kind: 'failed', command, error });
      } else {
        report?.({ kind: 'unknown', command, error });
        setTimeout(() => this.#enqueue(command), patienceMs).unref();
      }
    }
    this.#running.delete(subjectOf(command));
    this.#changed.ring();
  }

  /** Ends what has become void while it ran, which would otherwise hold up its replica's next command. */
  async #sweep() {
    const { signal } = this.#stopping;
    const { patienceMs, report } = this.#options;
    for (; !signal.aborted; await pause(signal, patienceMs)) {
      const slow = [...this.#running.values()].filter((job) => Date.now() - job.startedAt >= patienceMs);
      const open = await this.#openAmong(slow.map(({ command }) => command));
      for (const job of slow) {
        const { command, stop } = job;
        if (open.has(command.id) || stop.signal.aborted || this.#running.get(subjectOf(command)) !== job) continue;
        report?.({ kind: 'closed', command });
        stop.abort();
      }
    }
  }

  async #answer() {
    const { signal } = this.#over;
    const shared = { specversion: '1.0', source: this.#source, subject: this.#desk.cluster };
    while (!signal.aborted) {
      if (this.#answers.length === 0) await this.#changed.wait(signal);
      const events = this.#answers
        .slice(0, ANSWERS_A_BATCH)
        .map((one) => ({ ...shared, id: one.data.command, ...one }));
      if (events.length === 0) continue;
      for (const receipt of await this.#persist(() => this.#desk.submit(events), signal)) {
        if (receipt.status === 'rejected') this.#options.report?.({ kind: 'rejected', error: receipt.message });
      }
      for (const { data } of this.#answers.splice(0, events.length)) this.#known.delete(data.command);
      this.#busyAt = Date.now();
      this.#changed.ring();
    }
  }
}
