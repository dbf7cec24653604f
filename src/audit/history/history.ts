// The story of a cluster, a workload, a replica or a node: what was asked, what was commanded and why, and how it went.
import type { Cluster } from '../../cluster/cluster.ts';
import type { IssuedCommand, Origin, WorkloadNotice } from '../../contract/entries.ts';
import type { Identified } from '../../contract/envelope.ts';
import { NotFound } from '../../contract/errors.ts';
import type { Subject, Trail } from '../../projector/projection.ts';
import { countOlder } from './newest.ts';
import { inWords, type Words } from './phrases.ts';
import { ambiguous, KINDS, type Kind, lookUp, type Named } from './subject.ts';

export const HISTORY_LIMIT = { usual: 50, most: 10_000 };

interface Stamp {
  position: number;
  time: string;
}

/** `sentAt` is the time that the publisher gave it; `time` is when the worker took it. */
export type EventItem = Stamp & { kind: 'event'; sentAt?: string; actor?: string; origin?: Origin } & Identified;

export type CommandItem = Stamp & {
  kind: 'command';
  state: Trail['commands'][number]['state'];
  /** `by` is the acknowledgement, or the event that made it void. */
  closed?: Stamp & { by?: EventItem };
} & IssuedCommand;

export type Item =
  | EventItem
  | CommandItem
  | (Stamp & { kind: 'notice' } & WorkloadNotice)
  | ({ kind: 'rejection' } & Trail['rejections'][number]);

export interface History {
  cluster: string;
  subject?: Named;
  /** It tells what was known at this position. */
  position: number;
  /** Oldest first. */
  items: (Item & Words)[];
  /** The events at the root of these commands that are not among the items. */
  causes: (EventItem & Words)[];
  /** There is more: ask again with this as `before`. */
  before?: number;
}

export interface HistoryRequest {
  name?: string;
  kind?: Kind;
  before?: number;
  limit?: number;
}

/** What a history needs of the state, so that the state need not be held while the trails are found. */
export function locate(state: Cluster, { name, kind }: HistoryRequest) {
  const kinds = kind ? [kind] : KINDS;
  const { cluster, position } = state.head;
  if (name === undefined) return { cluster, position, candidates: [undefined] };
  const found = lookUp(state, name, kinds);
  if (!('unknown' in found)) return { cluster, position, candidates: [found] };
  return { cluster, position, candidates: kinds.map((one): Named => ({ kind: one, name })), ...found };
}

function itemsOf(trail: Trail, events: Map<number, EventItem>, knownAt: number, until: number): Item[] {
  const commands = trail.commands.map(({ position, time, command, state, closed }): CommandItem => {
    const issued = { kind: 'command', position, time, ...command } as const;
    if (!closed || closed.position > knownAt) return { ...issued, state: 'open' };
    return { ...issued, state, closed: { ...closed, by: events.get(closed.position) } };
  });
  return [
    ...[...events.values()].filter(({ type, position }) => position <= until && !type.startsWith('command.')),
    ...trail.rejections.map((rejection): Item => ({ kind: 'rejection', ...rejection })),
    ...commands,
    ...trail.notices.map(({ position, time, notice }): Item => ({ kind: 'notice', position, time, ...notice })),
  ].sort((a, b) => a.position - b.position);
}

function eventsOf({ events }: Trail): Map<number, EventItem> {
  return new Map(
    events.map(({ position, time, event, actor, origin }) => [
      position,
      { kind: 'event', position, ...event, time, sentAt: event.time, actor, origin },
    ]),
  );
}

const isEmpty = ({ commands, events, notices }: Trail) => commands.length + events.length + notices.length === 0;

export async function tellHistory(
  located: ReturnType<typeof locate>,
  { name = '', before, limit = HISTORY_LIMIT.usual }: HistoryRequest,
  trailsOf: (subjects: (Subject & { until: number; limit: number })[]) => Promise<Trail[]>,
): Promise<History> {
  const { cluster, position, candidates } = located;
  const until = Math.min(position, (before ?? Number.POSITIVE_INFINITY) - 1);
  const trails = await trailsOf(
    candidates.map((one) => ({ cluster, until, limit, ...(one && { [one.kind]: one.name }) })),
  );
  const told = trails.map((trail, i) => ({ trail, subject: candidates[i] }));
  const known = 'unknown' in located ? told.filter(({ trail }) => !isEmpty(trail)) : told;
  if (known.length > 1)
    throw ambiguous(
      name,
      known.flatMap(({ subject }) => subject ?? []),
    );
  if (!known[0]) throw new NotFound('unknown' in located ? located.unknown : undefined);

  const { trail, subject } = known[0];
  const events = eventsOf(trail);
  const all = itemsOf(trail, events, position, until);
  const items = all.slice(countOlder(all, limit));
  const shown = new Set<Item>(items);
  const roots = new Set(items.flatMap((item) => (item.kind === 'command' ? item.causes : [])));
  const causes = [...events.values()].filter((event) => roots.has(event.position) && !shown.has(event));
  const worded = <T extends Item>(item: T) => ({ ...item, ...inWords(item, events) });
  const hasMore = trail.truncated || items.length < all.length;
  return {
    cluster,
    subject,
    position,
    items: items.map(worded),
    causes: causes.map(worded),
    before: hasMore ? items[0]?.position : undefined,
  };
}
