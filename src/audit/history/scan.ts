// Finds in a ledger what the projection finds by its indexes. It keeps only the newest, so its memory is flat.

import { Cluster } from '../../cluster/cluster.ts';
import { type Entry, isCommand, isNotice, type Sealed } from '../../contract/entries.ts';
import type { Subject, Trail } from '../../projector/projection.ts';
import { type Changes, noChanges } from '../../projector/write/changes.ts';
import { Recorder } from '../../projector/write/recorder.ts';
import type { TrailQuery } from './history.ts';
import { countOlder } from './newest.ts';

type Sent = Trail['events'][number];
type Issued = Trail['commands'][number];

function sentIn(entry: Entry): Sent | undefined {
  if (entry.kind !== 'event') return undefined;
  const { position, time, event, actor, origin } = entry;
  return { position, time, event, actor, origin };
}

function isNamed({ replica, workload, node }: Subject, data: Record<string, unknown>): boolean {
  if (replica !== undefined) return data.replica === replica;
  if (workload !== undefined) return data.workload === workload;
  return node === undefined || data.node === node || data.from === node || data.to === node;
}

/** An event may change a replica or a node without naming it, which the rows that it makes show. */
function isTouched(subject: Subject, { entries, pastPlacements, nodeChanges }: Changes['past']): boolean {
  const changed = subject.replica !== undefined ? pastPlacements : subject.node !== undefined ? nodeChanges : [];
  return [...entries, ...changed].some((row) => isNamed(subject, row));
}

class Tracker {
  readonly trail: Trail = { commands: [], events: [], notices: [], rejections: [], truncated: false };
  /** The event that closed each kept command. */
  readonly closers = new WeakMap<Issued, Sent>();
  readonly #query: TrailQuery;
  readonly #open = new Map<string, Issued>();

  constructor(query: TrailQuery) {
    this.#query = query;
  }

  take(entry: Entry, rows: Changes['past']): void {
    for (const id of entry.voided ?? []) this.#close(id, 'void', entry);
    const event = entry.kind === 'event' ? entry.event : undefined;
    const isAnswer = event?.type === 'command.succeeded' || event?.type === 'command.failed';
    if (isAnswer) this.#close(event.data.command, event.type === 'command.failed' ? 'failed' : 'succeeded', entry);
    if (entry.position > this.#query.until) return;
    const sent = event && !isAnswer && isTouched(this.#query, rows) && sentIn(entry);
    if (sent) this.trail.events.push(sent);
    else this.#keep(entry);
  }

  trim(): void {
    const { commands, events, notices, rejections } = this.trail;
    for (const { command } of commands.slice(0, countOlder(commands, this.#query.limit))) this.#open.delete(command.id);
    for (const list of [commands, events, notices, rejections]) {
      if (list.splice(0, countOlder(list, this.#query.limit)).length > 0) this.trail.truncated = true;
    }
  }

  #keep(entry: Entry): void {
    const { position, time } = entry;
    const { replica, workload, node } = this.#query;
    if (entry.kind === 'rejection' && (replica ?? workload ?? node) === undefined) {
      const { event, reason, message, actor, origin } = entry;
      this.trail.rejections.push({ position, time, event, reason, message, actor, origin });
    }
    for (const step of entry.kind === 'decision' ? entry.steps : []) {
      const named = isNamed(this.#query, step.data);
      if (isNotice(step) && named) this.trail.notices.push({ position, time, notice: step });
      if (!isCommand(step) || !(named || (replica !== undefined && step.replaces === replica))) continue;
      const issued: Issued = { position, time, command: step, state: 'open' };
      this.trail.commands.push(issued);
      this.#open.set(step.id, issued);
    }
  }

  #close(id: string, state: Issued['state'], entry: Entry): void {
    const issued = this.#open.get(id);
    if (!issued) return;
    this.#open.delete(id);
    issued.state = state;
    issued.closed = { position: entry.position, time: entry.time };
    const sent = sentIn(entry);
    if (sent) this.closers.set(issued, sent);
  }
}

async function eventsAt(ledger: () => AsyncIterable<Sealed[]>, cluster: string, wanted: Set<number>) {
  const found = new Map<number, Sent>();
  const last = [...wanted].reduce((a, b) => Math.max(a, b), 0);
  if (last === 0) return found;
  for await (const entries of ledger()) {
    for (const { entry } of entries) {
      if (entry.cluster !== cluster) continue;
      const sent = wanted.has(entry.position) && sentIn(entry);
      if (sent) found.set(entry.position, sent);
      if (entry.position === last) return found;
    }
  }
  return found;
}

/** The trails of some subjects of one cluster. It reads the ledger twice, since a command's causes come before it. */
export async function scanTrails(ledger: () => AsyncIterable<Sealed[]>, queries: TrailQuery[]): Promise<Trail[]> {
  const cluster = queries[0]?.cluster ?? '';
  const trackers = queries.map((query) => new Tracker(query));
  const recorder = new Recorder(new Cluster(cluster));
  for await (const entries of ledger()) {
    for (const sealed of entries.filter(({ entry }) => entry.cluster === cluster)) {
      const changes = noChanges();
      recorder.record(sealed, changes);
      for (const tracker of trackers) tracker.take(sealed.entry, changes.past);
    }
    recorder.drain(noChanges());
    for (const tracker of trackers) tracker.trim();
  }
  const causesOf = ({ commands }: Trail) => commands.flatMap(({ command }) => command.causes);
  const roots = await eventsAt(ledger, cluster, new Set(trackers.flatMap(({ trail }) => causesOf(trail))));
  return trackers.map(({ trail, closers }) => {
    const related = [
      ...causesOf(trail).flatMap((position) => roots.get(position) ?? []),
      ...trail.commands.flatMap((issued) => closers.get(issued) ?? []),
    ];
    const events = new Map([...trail.events, ...related].map((sent) => [sent.position, sent]));
    return { ...trail, events: [...events.values()].sort((a, b) => a.position - b.position) };
  });
}
