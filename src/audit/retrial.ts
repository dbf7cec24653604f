// Checks that a worker could have written each entry, given those before it. This is what a forger who recomputes the
// chain still has to get past.

import { ALLOCATOR_VERSION } from '../allocator/allocator.ts';
import { Cluster } from '../cluster/cluster.ts';
import { conclude, evolveFact, nextHead, voidedIds } from '../cluster/evolve.ts';
import { type Entry, isCommand, type Sealed } from '../contract/entries.ts';
import { readEvent } from '../contract/envelope.ts';
import { quote } from '../contract/fields.ts';
import { seal } from '../ledger/chain.ts';
import { judge } from '../worker/intake.ts';
import { Machine } from '../worker/machine.ts';
import type { Finding } from './findings.ts';
import { SecondOpinion } from './second-opinion.ts';

type Fault = Pick<Finding, 'kind' | 'message'>;
type Of<Kind> = Extract<Entry, { kind: Kind }>;

const KINDS = new Set<string>(['opened', 'event', 'rejection', 'gap', 'tick', 'decision'] satisfies Entry['kind'][]);

const forged = (message: string): Fault => ({ kind: 'forged', message });
const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

function firstDifference(recorded: unknown, made: unknown, path: string): string | undefined {
  if (!isObject(recorded) || !isObject(made)) {
    const shown = (value: unknown) => (value === undefined ? 'nothing' : quote(value));
    return recorded === made ? undefined : `${path} is ${shown(recorded)}, but deciding again gives ${shown(made)}`;
  }
  for (const key of new Set([...Object.keys(recorded), ...Object.keys(made)])) {
    const inner = Array.isArray(recorded) ? `${path}[${key}]` : path ? `${path}.${key}` : key;
    const difference = firstDifference(recorded[key], made[key], inner);
    if (difference) return difference;
  }
  return undefined;
}

/** One cluster's. After a fault its state means nothing, and it must be given no more. */
export class Retrial {
  /** How many decisions came out the same, and how many events the worker would take again. */
  readonly confirmed = { decisions: 0, events: 0 };
  readonly #cluster: Cluster;
  readonly #machine: Machine;
  readonly #decides: boolean;
  #made: Sealed | undefined;
  #follows: Entry['kind'] | undefined;
  /** The allocator that made the last decision. */
  #version: number | undefined;
  /** While the decisions are an older allocator's. */
  #secondOpinion: SecondOpinion | undefined;

  /** Unless it `decides`, it only folds. */
  constructor(name: string, decides: boolean) {
    this.#cluster = new Cluster(name);
    this.#machine = new Machine(this.#cluster, (sealed) => {
      this.#made = sealed;
    });
    this.#decides = decides;
  }

  take(sealed: Sealed): Fault | undefined {
    try {
      const fault = this.#misplaced(sealed.entry) ?? (this.#decides ? this.#try(sealed) : this.#fold(sealed));
      this.#follows = sealed.entry.kind;
      return fault;
    } catch (error) {
      return forged(`it cannot be applied: ${error instanceof Error ? error.message : error}`);
    }
  }

  /** Whether the allocator would decide something now. Asking spends the state, so this comes last. */
  owesDecision(): boolean {
    return this.#decides && (this.#version ?? ALLOCATOR_VERSION) === ALLOCATOR_VERSION && !!this.#decideAgain();
  }

  #misplaced({ kind, position, time }: Entry): Fault | undefined {
    const { head, now } = this.#cluster;
    if (!KINDS.has(kind)) return forged(`no entry is of the kind ${quote(kind)}`);
    if ((kind === 'opened') !== (position === 1)) return forged('a cluster is opened by its first entry, and no other');
    if (time === head.time || Date.parse(time) >= now) return undefined;
    return forged(`its time, ${quote(time)}, does not come after ${head.time} of the entry before it`);
  }

  #try(sealed: Sealed): Fault | undefined {
    const { entry } = sealed;
    // A key that stands twice, say, would let two readers see two entries.
    if (seal(entry).hash !== sealed.hash) return forged('its JSON is not as a worker writes it');
    if (entry.kind === 'decision') return this.#tryDecision(entry, sealed);
    const fault =
      this.#skipsDecision(entry) ?? (entry.kind === 'event' ? this.#admit(entry) : undefined) ?? this.#fold(sealed);
    if (!fault) this.#secondOpinion?.follow(sealed);
    return fault;
  }

  #fold({ entry, hash }: Sealed): Fault | undefined {
    const cluster = this.#cluster;
    const head = nextHead(cluster, entry.time);
    evolveFact(cluster, entry, head);
    if (entry.voided || cluster.voided.length > 0) {
      const [said, found] = [entry.voided ?? [], voidedIds(cluster)];
      if (said.join() !== found.join()) return forged(`it voids ${quote(found)}, but says ${quote(said)}`);
    }
    conclude(cluster, head, hash);
    return undefined;
  }

  #decideAgain(): Sealed | undefined {
    this.#made = undefined;
    this.#machine.decide(this.#cluster.now);
    return this.#made;
  }

  #tryDecision(entry: Of<'decision'>, sealed: Sealed): Fault | undefined {
    const { allocator } = entry;
    this.#version = allocator;
    // Otherwise a forger could put any decision out of reach by giving it a version that does not exist.
    if (allocator > ALLOCATOR_VERSION) {
      const message = `it names allocator ${quote(allocator)}, and this is ${ALLOCATOR_VERSION}; check it with a newer allot`;
      return { kind: 'newer-version', message };
    }
    if (!Number.isInteger(allocator) || allocator < 1)
      return forged(`there was never an allocator ${quote(allocator)}`);
    if (allocator < ALLOCATOR_VERSION) {
      this.#secondOpinion ??= new SecondOpinion(this.#cluster);
      if (this.#secondOpinion.agrees(sealed.hash, allocator)) this.confirmed.decisions++;
      return this.#fold(sealed);
    }
    this.#secondOpinion = undefined;
    const made = this.#decideAgain();
    if (made?.hash === sealed.hash) return void this.confirmed.decisions++;
    const difference = made
      ? (firstDifference(entry, JSON.parse(JSON.stringify(made.entry)), '') ?? 'its fields stand in another order')
      : 'the allocator had nothing to decide here';
    return forged(`${difference}; this decision was altered, or an earlier entry that it rests on`);
  }

  /** Events may queue up ahead of a decision, but a tick is written only with the decision that it allows. */
  #skipsDecision({ kind }: Entry): Fault | undefined {
    if (this.#follows !== 'tick' || kind === 'tick' || this.#version !== ALLOCATOR_VERSION) return undefined;
    if (!this.#decideAgain()) return undefined;
    return { kind: 'missing-decision', message: 'a decision should stand here, after the tick before it' };
  }

  #admit({ event, digest, cluster }: Of<'event'>): Fault | undefined {
    const { extensions, ...attributes } = event;
    const reading = readEvent({ ...extensions, ...attributes, specversion: '1.0', subject: cluster });
    // The digest is of the data as recorded, and reading it again may put its keys in another order.
    const verdict = judge(this.#cluster, {}, reading.ok ? { ...reading, event } : reading);
    if (verdict.kind === 'repeat') return forged('the worker would have ignored this event as a repeat');
    if (verdict.kind === 'rejection') {
      return this.#answersMissing(event) ?? forged(`the worker would have rejected this event: ${verdict.message}`);
    }
    if (verdict.digest !== digest) return { kind: 'edited', message: "the event's data does not match its digest" };
    this.confirmed.events++;
    return undefined;
  }

  #answersMissing({ data }: Of<'event'>['event']): Fault | undefined {
    if (!isObject(data) || !('command' in data)) return undefined;
    const owed = this.#decideAgain()?.entry;
    if (owed?.kind !== 'decision' || !owed.steps.some((step) => isCommand(step) && step.id === data.command)) return;
    const message = `it answers ${quote(data.command)}, and the decision that issues that is missing before it`;
    return { kind: 'missing-decision', message };
  }
}
