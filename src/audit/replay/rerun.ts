// One cluster's history, decided a second time beside the recorded one.

import TinyQueue from 'tinyqueue';
import type { Cluster } from '../../cluster/cluster.ts';
import { evolve } from '../../cluster/evolve.ts';
import { addressed } from '../../cluster/fold/workloads.ts';
import { compareText } from '../../cluster/node.ts';
import type { OpenCommand } from '../../cluster/open-command.ts';
import type { Command, CommandType } from '../../contract/commands.ts';
import type { Entry, Sealed } from '../../contract/entries.ts';
import type { Identified } from '../../contract/envelope.ts';
import type { Event, EventData, ReplicaAddress } from '../../contract/events.ts';
import { judge } from '../../worker/intake.ts';
import { Machine } from '../../worker/machine.ts';
import { bare } from '../commands.ts';
import {
  type Both,
  type CommandCount,
  commandCounts,
  type PlacementDifference,
  placementDifferences,
  type Sample,
  Tally,
} from './outcome.ts';
import { type Side, Twins } from './twins.ts';
import { copyOf, Witness } from './witness.ts';

/**
 * The replay decides where the recorded worker did, so that the same events are decided together. Where that worker
 * had nothing to decide, the ledger does not show its turns; the replay takes one when this much time has passed.
 */
const TURN_MS = 1000;
const SOURCE = 'allot-replay';

export type PolicyChange = EventData<'policy.changed'>;

/** `position` is the recorded ledger's: the command's own, or the last one before the replay issued it. */
export type Difference = Command & { only: Side; position: number; time: string };

export interface ClusterReplay {
  cluster: string;
  /** The entries after `from`, up to `to`, were replayed. */
  from: number;
  to: number;
  same: boolean;
  commands: CommandCount[];
  /** The time for which replicas were missing, summed over them. */
  missingMs: Both<number>;
  differences: Sample<Difference>;
  /** Recorded events that the replay would have rejected. */
  rejected: Sample<{ position: number; type: string; message: string }>;
  placements: Sample<PlacementDifference>;
  /** How many commands of the replay had no recorded answer, and were taken to succeed. */
  assumed: number;
  /** How many recorded rejections there were. The ledger does not hold their data, so they stay rejected. */
  skipped: number;
}

export class Rerun {
  readonly #clusters: Both<Cluster>;
  readonly #tallies: Both<Tally>;
  readonly #machine: Machine;
  readonly #twins: Twins;
  readonly #witness: Witness;
  readonly #policy: PolicyChange;
  readonly #limit: number;
  readonly #from: number;
  readonly #differences: ClusterReplay['differences'] = { count: 0, first: [] };
  readonly #rejected: ClusterReplay['rejected'] = { count: 0, first: [] };
  /** How long the recorded executor took, by type of command. */
  readonly #took = new Map<CommandType, { ms: number; count: number }>();
  readonly #guesses = new TinyQueue<{ at: number; command: OpenCommand }>(
    [],
    (a, b) => a.at - b.at || a.command.issued.sequence - b.command.issued.sequence,
  );
  readonly #issuedAfter = new WeakMap<OpenCommand, number>();
  /** The time of the oldest input that the replay has not had a turn to decide on. */
  #undecidedSince = Number.POSITIVE_INFINITY;
  #assumed = 0;
  #skipped = 0;

  /** The two runs part at the present state of `recorded`. */
  constructor(recorded: Cluster, policy: PolicyChange, limit: number) {
    const replayed = copyOf(recorded);
    this.#witness = new Witness(recorded);
    this.#clusters = { recorded, replayed };
    this.#tallies = { recorded: new Tally(recorded), replayed: new Tally(replayed) };
    this.#machine = new Machine(replayed, ({ entry }) => this.#tallies.replayed.add(entry));
    this.#twins = new Twins(this.#clusters, {
      alone: (side, command) => this.#differ(side, command),
      unanswered: (command) => this.#guess(command),
    });
    this.#policy = policy;
    this.#limit = limit;
    this.#from = recorded.head.position;
    if (Object.keys(policy).length > 0) this.#invent('policy', { type: 'policy.changed', data: policy }, recorded.now);
  }

  take(sealed: Sealed): void {
    const { entry } = sealed;
    const now = Date.parse(entry.time);
    if (now > this.#clusters.recorded.now) this.#takeTurns(now - TURN_MS);
    const event = entry.kind === 'event' ? this.#translate(entry.event, now) : undefined;
    evolve(this.#clusters.recorded, sealed);
    this.#witness.take(sealed);
    this.#tallies.recorded.add(entry);
    if (entry.kind === 'rejection') this.#skipped++;
    if (entry.kind === 'decision') this.#machine.decide(now);
    // A tick stands in for what has no meaning here, so that the positions of two runs that agree stay in step.
    else if (!event || !this.#forward(entry, event, now)) this.#machine.record({ kind: 'tick' }, now);
    this.#undecidedSince = this.#machine.allocator.hasWork()
      ? Math.min(this.#undecidedSince, now)
      : Number.POSITIVE_INFINITY;
  }

  finish(): ClusterReplay {
    const { name, head, now } = this.#clusters.recorded;
    this.#takeTurns(now);
    this.#twins.finish();
    const [differences, rejected] = [this.#differences, this.#rejected];
    const placements = placementDifferences(this.#clusters, this.#limit);
    const { recorded, replayed } = this.#tallies;
    return {
      cluster: name,
      from: this.#from,
      to: head.position,
      same: differences.count + rejected.count + placements.count === 0,
      commands: commandCounts(this.#tallies),
      missingMs: { recorded: recorded.missedMs(now), replayed: replayed.missedMs(now) },
      differences,
      rejected,
      placements,
      assumed: this.#assumed,
      skipped: this.#skipped,
    };
  }

  #takeTurns(until: number): void {
    for (;;) {
      const guessAt = this.#guesses.peek()?.at ?? Number.POSITIVE_INFINITY;
      const next = Math.min(this.#undecidedSince, guessAt, this.#machine.allocator.nextWake());
      if (next > until || next >= this.#witness.awayFrom) return;
      const now = Math.max(next, this.#clusters.replayed.now);
      while ((this.#guesses.peek()?.at ?? Number.POSITIVE_INFINITY) <= now) this.#assume(now);
      while (this.#machine.decide(now));
      this.#undecidedSince = Number.POSITIVE_INFINITY;
    }
  }

  #guess(command: OpenCommand): void {
    const { ms = 0, count = 1 } = this.#took.get(command.issued.type) ?? {};
    this.#issuedAfter.set(command, this.#clusters.recorded.head.position);
    this.#guesses.push({ at: Date.parse(command.entry.time) + Math.round(ms / count), command });
  }

  #assume(now: number): void {
    const command = this.#guesses.pop()?.command;
    if (!command || command.stalled || this.#twins.of(command)) return;
    const { id } = command.issued;
    if (!this.#clusters.replayed.commands.has(id)) return;
    this.#assumed++;
    this.#invent(id, { type: 'command.succeeded', data: { command: id } }, now);
  }

  #invent(id: string, event: Event, now: number): void {
    this.#machine.record({ kind: 'event', event: { id, source: SOURCE, ...event }, digest: SOURCE }, now);
    this.#undecidedSince = Math.min(this.#undecidedSince, now);
  }

  /** Tells whether the replay took the event. */
  #forward({ cluster, position }: Entry, event: Identified, now: number): boolean {
    const verdict = judge(this.#clusters.replayed, {}, { ok: true, cluster, event });
    if (verdict.kind === 'event') this.#machine.record(verdict, now);
    else if (verdict.kind === 'rejection' && this.#rejected.count++ < this.#limit) {
      this.#rejected.first.push({ position, type: event.type, message: verdict.message });
    }
    return verdict.kind === 'event';
  }

  /** What a recorded event would have said in the replay. It reads the recorded state from before the event. */
  #translate(event: Identified, now: number): Identified | undefined {
    switch (event.type) {
      case 'command.succeeded':
      case 'command.failed': {
        const command = this.#clusters.recorded.commands.get(event.data.command);
        if (!command) return undefined;
        const { ms = 0, count = 0 } = this.#took.get(command.issued.type) ?? {};
        this.#took.set(command.issued.type, { ms: ms + now - Date.parse(command.entry.time), count: count + 1 });
        const twin = this.#twins.of(command);
        return twin && { ...event, data: { ...event.data, command: twin.issued.id } };
      }
      case 'replica.failed':
      case 'replica.completed':
      case 'move.requested':
        return { ...event, data: { ...event.data, ...this.#counterpart(event.data) } };
      case 'policy.changed':
        return { ...event, data: { ...event.data, ...this.#policy } };
      default:
        return event;
    }
  }

  /** The replica of the same index, wherever the replay put it; or else whichever it has on the same node. */
  #counterpart(address: ReplicaAddress): ReplicaAddress {
    const meant = addressed(this.#clusters.recorded, address);
    if (!meant) return address;
    const [workload, node] = [meant.workload.name, meant.node.name];
    const copies = [...(this.#clusters.replayed.workloads.get(workload)?.copies ?? [])];
    const alike = copies.filter((copy) => copy.replica.index === meant.replica.index);
    const isThere = alike.some((copy) => copy.node.name === node);
    return { workload, replica: alike[0]?.replica.id, node: isThere || alike.length === 0 ? node : undefined };
  }

  #differ(only: Side, command: OpenCommand): void {
    const { issued, entry } = command;
    const position = this.#issuedAfter.get(command) ?? entry.position;
    const { first } = this.#differences;
    this.#differences.count++;
    // They come to light as they close, which is not the order in which they were issued.
    const place = first.findLastIndex((other) => compareText(other.time, entry.time) <= 0) + 1;
    first.splice(place, 0, { only, position, time: entry.time, ...bare(issued) });
    if (first.length > this.#limit) first.pop();
  }
}
