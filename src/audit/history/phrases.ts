// An item of a history in words. The terminal and the page show the same ones.

import { formatDuration } from '../../contract/duration.ts';
import type { Origin, Why } from '../../contract/entries.ts';
import { quote } from '../../contract/fields.ts';
import { because, describeCommand, describeEvent, describeNotice } from '../../contract/sentences.ts';
import { targetOf } from '../commands.ts';
import type { CommandItem, EventItem, Item } from './items.ts';

export interface Words {
  summary: string;
  details: string[];
}

interface Sender {
  source?: string;
  actor?: string;
  origin?: Origin;
}

/** An actor was authenticated. A source is only what the sender calls itself, so it stands in quotes. */
const nameOf = ({ source, actor }: Sender) =>
  [actor, JSON.stringify(source)].filter(Boolean).join(' as ') || 'an unknown source';

function sending(sender: Sender, id: string | undefined): string {
  const { origin } = sender;
  const way = origin?.via === 'kafka' ? `${origin.topic}[${origin.partition}] offset ${origin.offset}` : origin?.via;
  return `sent by ${nameOf(sender)}${id === undefined ? '' : `, id ${id}`}${way ? `, through ${way}` : ''}`;
}

function winning(node: string, { spread = {}, gaveUp = [], score, fill }: Why): string {
  const copies = Object.entries(spread).map(([label, count], i) => {
    const unit = i > 0 ? '' : count === 1 ? ' copy' : ' copies';
    return `${count}${unit} ${label === 'node' ? 'on it' : `in its ${label}`}`;
  });
  const grounds = [...copies, ...(score ? [`score ${score}`] : []), `${Math.round(fill * 100)}% full`];
  const preferences = gaveUp.map((place) => `prefer[${place}]`).join(', ');
  return `${node} won: ${grounds.join(', ')}${preferences ? `; gave up ${preferences}` : ''}`;
}

function ending({ time, state, closed }: CommandItem): string {
  if (!closed) return 'is open, with no answer yet';
  const when = `after ${lasting(Date.parse(closed.time) - Date.parse(time))}, at position ${closed.position}`;
  const { by } = closed;
  if (state === 'void') return `was made void ${when}, by ${by ? describeEvent(by) : 'a later decision'}`;
  const error = by?.type === 'command.failed' && by.data.error ? `: ${quote(by.data.error)}` : '';
  return `${state} ${when}${by ? `, said ${nameOf(by)}` : ''}${error}`;
}

const lasting = (ms: number) => (ms > 0 && ms < 1000 ? `${ms}ms` : formatDuration(ms));

function commandDetails(command: CommandItem, events: Map<number, EventItem>): string[] {
  const { data, causes, why, replaces } = command;
  const roots = causes.map((position) => {
    const root = events.get(position);
    return `because of position ${position}${root ? `: ${describeEvent(root)}, from ${nameOf(root)}` : ''}`;
  });
  const isNew = 'mode' in data && data.mode === 'create';
  const target = targetOf(command);
  return [
    ...roots,
    ...(isNew ? [`new replica ${data.replica}${replaces === undefined ? '' : `, in place of ${replaces}`}`] : []),
    ...(why && target ? [winning(target, why)] : []),
    `command ${command.id} ${ending(command)}`,
  ];
}

export function inWords(item: Item, events: Map<number, EventItem>): Words {
  switch (item.kind) {
    case 'event':
      return { summary: describeEvent(item), details: [sending(item, item.id)] };
    case 'rejection': {
      const { event, reason, message } = item;
      const summary = `rejected ${event.type ?? 'an event'}: ${reason}`;
      return { summary, details: [message, sending({ ...item, source: event.source }, event.id)] };
    }
    case 'notice':
      return { summary: describeNotice(item), details: [] };
    case 'command':
      return {
        summary: `${describeCommand(item)}: ${because(item.data.reason)}`,
        details: commandDetails(item, events),
      };
  }
}
