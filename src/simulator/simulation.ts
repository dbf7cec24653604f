import TinyQueue from 'tinyqueue';
import type { OpenCommand } from '../cluster/open-command.ts';
import type { CommandType } from '../contract/commands.ts';
import { isCommand, type Sealed } from '../contract/entries.ts';
import { Worker } from '../worker/worker.ts';

/** When a simulation begins, if its first event has no time. */
export const START = Date.parse('2030-01-01T00:00:00Z');

/** The `source` of the answers. */
export const EXECUTOR = 'simulated-executor';

/** So many entries are gathered before they are handed on. */
const BATCH = 512;

/** Retries whose failures never add up to `maxFailures` in a short window must come to an end too. */
const MOST_FAILURES = 200;

export interface SimulationOptions {
  /** How many milliseconds the executor takes; by default none. */
  takes?: Partial<Record<CommandType, number>>;
  /** The commands that fail. */
  fails?: { type: CommandType; node: string }[];
  /** A worker that holds the state to begin from. Its open commands are answered too. */
  worker?: Worker;
  /** The clock's earliest reading. */
  start?: number;
}

interface Answer {
  due: number;
  order: number;
  cluster: string;
  command: OpenCommand;
}

function timeOf(event: unknown): number {
  const time = typeof event === 'object' && event !== null && 'time' in event ? event.time : undefined;
  return typeof time === 'string' ? Date.parse(time) : Number.NaN;
}

/** The real worker, with a virtual clock and an executor that does what it is told. */
export class Simulation {
  readonly worker: Worker;
  readonly #options: SimulationOptions;
  readonly #answers = new TinyQueue<Answer>([], (a, b) => a.due - b.due || a.order - b.order);
  /** How often each kind of failing command has failed on its node since the input ended. */
  readonly #failures = new Map<string, number>();
  #order = 0;
  /** -Infinity until the options, a cluster or the first event give a time. */
  #now: number;
  #inputEnded = false;

  constructor(options: SimulationOptions = {}) {
    this.#options = options;
    this.worker = options.worker ?? new Worker();
    this.#now = options.start ?? Number.NEGATIVE_INFINITY;
    for (const { cluster } of this.worker.machines.values()) this.#now = Math.max(this.#now, cluster.now);
    for (const { cluster } of this.worker.machines.values()) {
      for (const command of cluster.commands.values()) this.#expect(cluster.name, command);
    }
  }

  /** Plays structured CloudEvents, and goes on until nothing more can happen. Gives the ledger in pieces. */
  *run(events: Iterable<unknown>): Generator<Sealed[]> {
    let taken = 0;
    for (const event of events) {
      const time = timeOf(event);
      if (this.#now === Number.NEGATIVE_INFINITY) this.#now = Number.isNaN(time) ? START : Math.max(0, time);
      if (time > this.#now) {
        yield* this.#runUntil(time);
        this.#now = time;
      }
      this.worker.take({ event }, this.#now);
      if (++taken % BATCH === 0) yield this.worker.drain();
    }
    this.#inputEnded = true;
    yield* this.#runUntil(Number.POSITIVE_INFINITY);
  }

  /** Does all that is due now, and then all that is due before `end`. */
  *#runUntil(end: number): Generator<Sealed[]> {
    for (;;) {
      yield* this.#answerDue();
      while (this.worker.decide(this.#now)) {
        yield this.#drain();
        // As a real executor would, it answers while a long batch is still being decided.
        if (this.#answers.length >= BATCH) yield* this.#answerDue();
      }
      yield this.#drain();
      const answer = this.#nextAnswer()?.due ?? Number.POSITIVE_INFINITY;
      const lively = Math.min(answer, this.worker.nextWake({ hopeless: false }));
      const next = Math.min(lively, this.worker.nextWake());
      if (next >= end || (this.#inputEnded && lively === Number.POSITIVE_INFINITY)) return;
      this.#now = Math.max(this.#now, next);
    }
  }

  *#answerDue(): Generator<Sealed[]> {
    let answered = 0;
    const time = Number.isFinite(this.#now) ? new Date(this.#now).toISOString() : '';
    for (let answer = this.#nextAnswer(); answer && answer.due <= this.#now; answer = this.#nextAnswer()) {
      this.#answers.pop();
      const { id } = answer.command.issued;
      const fails = this.#failureKey(answer.command) !== undefined;
      const type = fails ? 'command.failed' : 'command.succeeded';
      const data = fails ? { command: id, error: 'simulated failure' } : { command: id };
      const event = { specversion: '1.0', id, source: EXECUTOR, type, subject: answer.cluster, time, data };
      this.worker.take({ event }, this.#now);
      if (++answered % BATCH === 0) yield this.worker.drain();
    }
  }

  /** A command that is void, or whose node has gone down since, is never answered. */
  #nextAnswer(): Answer | undefined {
    for (let answer = this.#answers.peek(); answer; answer = this.#answers.peek()) {
      const { command, cluster } = answer;
      if (!command.stalled && this.worker.machines.get(cluster)?.cluster.commands.has(command.issued.id)) return answer;
      this.#answers.pop();
    }
    return undefined;
  }

  #drain(): Sealed[] {
    const entries = this.worker.drain();
    for (const { entry } of entries) {
      if (entry.kind !== 'decision') continue;
      const commands = this.worker.machines.get(entry.cluster)?.cluster.commands;
      for (const step of entry.steps) {
        const command = isCommand(step) && commands?.get(step.id);
        if (command) this.#expect(entry.cluster, command);
      }
    }
    return entries;
  }

  #expect(cluster: string, command: OpenCommand) {
    const key = this.#inputEnded ? this.#failureKey(command) : undefined;
    if (key !== undefined) {
      const failures = (this.#failures.get(`${cluster} ${key}`) ?? 0) + 1;
      this.#failures.set(`${cluster} ${key}`, failures);
      if (failures > MOST_FAILURES) return;
    }
    const due = this.#now + (this.#options.takes?.[command.issued.type] ?? 0);
    this.#answers.push({ due, order: this.#order++, cluster, command });
  }

  #failureKey({ issued: { type, data }, node }: OpenCommand): string | undefined {
    const fails = this.#options.fails?.some((one) => one.type === type && one.node === node?.name);
    return fails ? `${type} ${node?.name} ${'workload' in data ? data.workload : ''}` : undefined;
  }
}
