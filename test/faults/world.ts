// Kafka as the worker's ports see it, in memory and on a virtual clock, with a chance of a fault at every call.
import { pino } from 'pino';
import { Registry } from 'prom-client';
import { Bell } from '../../src/ledger/bell.ts';
import { workerMetrics } from '../../src/worker/metrics.ts';
import { startService } from '../../src/worker/service.ts';

const SESSION_MS = 2000;
const log = pino({ level: 'silent' });
const metrics = workerMetrics(new Registry());
const never = new Promise(() => {});

export class World {
  faultRate = 0;
  faults = 0;
  /** Names a bug to plant in the ports. */
  bug = undefined;
  members = [];
  receipts = [];
  fatal = [];
  /** Called with each command or notice that is sent. */
  onMessage = () => {};

  constructor(clock, random, count) {
    this.clock = clock;
    this.random = random;
    this.partitions = Array.from({ length: count }, () => ({
      inputs: [],
      /** A line or a marker each. */
      records: [],
      epoch: 0,
      snapshots: new Map(),
      place: undefined,
      owner: undefined,
      published: new Bell(),
      committed: new Bell(),
    }));
  }

  partitionOf = (cluster) => cluster.charCodeAt(0) % this.partitions.length;
  lines = () => this.partitions.map(({ records }) => records.flatMap(({ line }) => line ?? []));

  publish(event) {
    const { inputs, published } = this.partitions[this.partitionOf(event.subject)];
    inputs.push({ offset: inputs.length, event });
    published.ring();
  }

  /** A call to a server. The process may crash or stall before it and after it, and either half may be lost. */
  async call(member, effect) {
    await this.#travel(member);
    const result = effect();
    await this.#travel(member);
    return result;
  }

  async #travel(member) {
    const { below, chance, pick } = this.random;
    const fault = chance(this.faultRate) ? pick(['error', 'error', 'crash', 'pause']) : undefined;
    if (fault) this.faults++;
    if (fault === 'crash') this.crash(member);
    if (fault === 'pause') member.pausedUntil = Date.now() + below(3 * SESSION_MS);
    await this.clock.sleep(Math.max(0, member.pausedUntil - Date.now()) + below(8));
    if (member.crashed) await never;
    if (fault === 'error') throw new Error('the connection broke');
  }

  crash(member) {
    if (member.crashed) return;
    member.crashed = true;
    member.stop.abort();
    this.clock.sleep(this.random.below(2 * SESSION_MS)).then(() => this.start());
  }

  start() {
    const member = { stop: new AbortController(), pausedUntil: 0, heardAt: Date.now(), crashed: false };
    const setting = { ...this.ports(member), log, metrics, snapshotBytes: 3000 };
    member.service = startService(setting, member.stop.signal);
    member.service.done.catch((error) => this.fatal.push(error));
    this.members.push(member);
    return member;
  }

  #assignment(member) {
    member.heardAt = Date.now();
    const present = this.members.filter(({ heardAt }) => Date.now() - heardAt < SESSION_MS);
    for (const partition of this.partitions) {
      const isReshuffled = this.random.chance(this.faultRate);
      if (isReshuffled || !present.includes(partition.owner)) partition.owner = this.random.pick(present);
    }
    return this.partitions.flatMap(({ owner }, i) => (owner === member ? [i] : []));
  }

  ports(member) {
    const call = (effect) => this.call(member, effect);
    const attend = async (confirm, signal) => {
      for (; !signal.aborted; await this.clock.sleep(400)) {
        await call(() => this.#assignment(member)).then(confirm, () => {});
      }
    };
    return {
      ledger: this.#ledger(call),
      roster: { attend },
      inbox: (i) => this.#inbox(call, i),
      outbox: (i) => ({
        send: async (messages) => {
          const half = messages.length >> 1;
          for (const some of [messages.slice(0, half), messages.slice(half)]) {
            if (some.length > 0) await call(() => JSON.parse(JSON.stringify(some)).forEach(this.onMessage));
          }
        },
        place: () => call(() => this.partitions[i].place),
        keep: (place) =>
          call(() => {
            const partition = this.partitions[i];
            partition.place = this.bug === 'place kept ahead' ? partition.records.length : place;
          }),
      }),
    };
  }

  /** Slices of a list that may grow, each fetched by a call. */
  async *#slices(call, list, from, grown, follow) {
    const end = follow ? Number.POSITIVE_INFINITY : await call(() => list.length);
    for (let start = from; start < end && !follow?.aborted; ) {
      if (start >= list.length) await grown.wait(follow);
      else {
        const items = await call(() => list.slice(start, Math.min(end, start + 1 + this.random.below(60))));
        yield { items, start, next: start + items.length };
        start += items.length;
      }
    }
  }

  #inbox(call, partition) {
    const { inputs, published } = this.partitions[partition];
    const slices = (from, signal) => this.#slices(call, inputs, from, published, signal);
    const skipped = () => (this.bug === 'input skipped' ? 1 : 0);
    return {
      strays: `stray${partition}`,
      end: () => call(() => inputs.length),
      async *read(from, signal) {
        for await (const { items, next } of slices(from && from + skipped(), signal)) {
          const arrivals = items.map(({ offset, event }) => {
            const origin = { via: 'kafka', topic: 'events', partition, offset: String(offset) };
            return { offset, ticket: 'any', input: { event: structuredClone(event), origin } };
          });
          yield { arrivals, next, end: inputs.length };
        }
      },
      settle: (_next, answers) => this.receipts.push(...answers.map(([, receipt]) => receipt)),
    };
  }

  #writer(call, partition) {
    const epoch = ++partition.epoch;
    const { records, committed } = partition;
    records.push({});
    const commit = ({ entries, input }) => {
      if (epoch !== partition.epoch && this.bug !== 'no fencing') throw new Error('fenced');
      const start = records.length;
      records.push(...entries.map(({ line }) => ({ line })), { input });
      committed.ring();
      return { start, next: records.length };
    };
    const append = async (given) => {
      if (this.bug !== 'acknowledged early') return call(() => commit(given));
      const span = { start: records.length, next: records.length + given.entries.length + 1 };
      return call(() => commit(given)).catch(() => span);
    };
    return { append, close: async () => {} };
  }

  #ledger(call) {
    const slices = (i, from, follow) =>
      this.#slices(call, this.partitions[i].records, from, this.partitions[i].committed, follow);
    return {
      partitions: this.partitions.length,
      partitionOf: this.partitionOf,
      end: (i) => call(() => this.partitions[i].records.length),
      async *read(i, from, follow) {
        for await (const { items, start, next } of slices(i, from, follow)) {
          const input = items.findLast((item) => item.input !== undefined)?.input;
          yield { start, next, lines: items.flatMap(({ line }) => line ?? []), input };
        }
      },
      writer: (i) => call(() => this.#writer(call, this.partitions[i])),
      shelf: (i) => {
        const { snapshots } = this.partitions[i];
        return {
          offsets: () => call(() => [...snapshots.keys()].sort((a, b) => a - b)),
          async *get(offset) {
            yield await call(() => snapshots.get(offset) ?? Buffer.of());
          },
          put: (offset, bytes) => call(() => void snapshots.set(offset, bytes)),
        };
      },
      close: async () => {},
    };
  }
}
