// The lines of a history, made from what the projection or a scan has found.
import type { IssuedCommand, Origin, WorkloadNotice } from '../../contract/entries.ts';
import type { Identified } from '../../contract/envelope.ts';
import type { Trail } from '../../projector/projection.ts';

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

/** Oldest first, up to `until`. What closed a command after `knownAt` is not told. */
export function itemsOf(trail: Trail, events: Map<number, EventItem>, knownAt: number, until: number): Item[] {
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

export function eventsOf({ events }: Trail): Map<number, EventItem> {
  return new Map(
    events.map(({ position, time, event, actor, origin }) => [
      position,
      { kind: 'event', position, ...event, time, sentAt: event.time, actor, origin },
    ]),
  );
}
