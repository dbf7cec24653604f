import { Alarms } from '../allocator/agenda/alarms.ts';
import { Cluster } from '../cluster/cluster.ts';
import { evolve } from '../cluster/evolve.ts';
import type { Sealed } from '../contract/entries.ts';
import { readEvent } from '../contract/envelope.ts';
import { clusterOf, type Input, judge, type Receipt } from './intake.ts';
import { Machine } from './machine.ts';

/**
 * The worker's core, for the clusters of one ledger. It has no clock and does no I/O: the caller gives the time, and
 * makes what `drain` returns durable before anyone hears of it. If that fails, the caller drops the worker.
 */
export class Worker {
  readonly machines = new Map<string, Machine>();
  /** Those that may have something to decide. The others cost nothing until an input or a timer is for them. */
  readonly #awake = new Set<Machine>();
  readonly #timers = { any: new Alarms<Machine>(), hopeful: new Alarms<Machine>() };
  #written: Sealed[] = [];

  /** Begins from a cluster's snapshot. */
  adopt(cluster: Cluster): Machine {
    const machine = new Machine(cluster, (sealed) => this.#written.push(sealed));
    this.machines.set(cluster.name, machine);
    return this.wake(machine);
  }

  /** Its cluster has changed, or is about to. */
  wake(machine: Machine): Machine {
    if (this.#awake.has(machine)) return machine;
    this.#awake.add(machine);
    this.#timers.any.delete(machine);
    this.#timers.hopeful.delete(machine);
    return machine;
  }

  /** Folds an entry that is already in the ledger. */
  replay(sealed: Sealed) {
    evolve(this.#machine(sealed.entry.cluster).cluster, sealed);
  }

  take(input: Input, now: number): Receipt {
    const reading = readEvent(input.event);
    const cluster = clusterOf(input, reading);
    const machine = this.#machine(cluster);
    machine.open(now);
    const verdict = judge(machine.cluster, input, reading);
    const { id, source } = verdict.event;
    if (verdict.kind === 'repeat') return { status: 'repeated', cluster, id, source };
    machine.record(verdict, now);
    const { position } = machine.cluster.head;
    if (verdict.kind === 'event') return { status: 'accepted', cluster, id, source, position };
    return { status: 'rejected', cluster, id, source, position, reason: verdict.reason, message: verdict.message };
  }

  /** Input was lost before it was read. It could have been for any cluster, so each ledger says so. */
  recordGap(message: string, now: number, fallback: string) {
    if (this.machines.size === 0) this.#machine(fallback).open(now);
    for (const machine of this.machines.values()) this.wake(machine).record({ kind: 'gap', message }, now);
  }

  /** Fires due timers and makes one bounded decision in each cluster. Call again until it returns false. */
  decide(now: number): boolean {
    let decided = false;
    this.#timers.any.ring(now, (machine) => this.wake(machine));
    for (const machine of this.#awake) {
      if (machine.decide(now)) decided = true;
      else if (!machine.allocator.hasWork()) this.#rest(machine);
    }
    return decided;
  }

  /** When the next timer is due, or Infinity. `hopeless: false` leaves out retries of what keeps failing. */
  nextWake(options = { hopeless: true }): number {
    let next = this.#timers[options.hopeless ? 'any' : 'hopeful'].next();
    for (const { allocator } of this.#awake) next = Math.min(next, allocator.nextWake(options));
    return next;
  }

  /** The entries made since the last call. */
  drain(): Sealed[] {
    const written = this.#written;
    this.#written = [];
    return written;
  }

  #rest(machine: Machine) {
    this.#awake.delete(machine);
    this.#timers.any.set(machine, machine.allocator.nextWake());
    this.#timers.hopeful.set(machine, machine.allocator.nextWake({ hopeless: false }));
  }

  #machine(name: string): Machine {
    return this.wake(this.machines.get(name) ?? this.adopt(new Cluster(name)));
  }
}
