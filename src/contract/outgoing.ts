// An entry's commands and notices as CloudEvents. It takes no state, so every delivery and replay gives the same.
import type { Command, Notice } from './commands.ts';
import { type Entry, type IssuedCommand, isCommand, isNotice, type Sealed } from './entries.ts';

interface Attributes {
  specversion: '1.0';
  id: string;
  source: 'allot';
  subject: string;
  time: string;
  /** The entry that holds it. A string, since integer attributes have only 32 bits. */
  position: string;
}

export type CommandMessage = Attributes & Command & { sequence: string; entryhash: string };
export type NoticeMessage = Attributes & Notice;

export const isCommandMessage = (message: CommandMessage | NoticeMessage) => 'sequence' in message;
const formatSequence = (sequence: number) => String(sequence).padStart(16, '0');

/** Where in the ledger a command stands. */
export type Issue = Pick<Entry, 'cluster' | 'position' | 'time'>;

export function commandMessage(command: IssuedCommand, { cluster, position, time }: Issue, hash: string) {
  const { id, sequence, type, data } = command;
  // The checker cannot see that `type` and `data` come from the same member of the union.
  return {
    specversion: '1.0',
    id,
    source: 'allot',
    type,
    subject: cluster,
    time,
    sequence: formatSequence(sequence),
    position: String(position),
    entryhash: hash,
    data,
  } as CommandMessage;
}

export function outgoing({ entry, hash }: Pick<Sealed, 'entry' | 'hash'>): (CommandMessage | NoticeMessage)[] {
  const messages: (CommandMessage | NoticeMessage)[] = [];
  function notify(notice: Notice) {
    const { cluster: subject, time, position } = entry;
    const id = `${hash.slice(0, 16)}-${messages.length}`;
    messages.push({ specversion: '1.0', id, source: 'allot', subject, time, position: String(position), ...notice });
  }
  for (const command of entry.voided ?? []) notify({ type: 'command.voided', data: { command } });
  if (entry.kind === 'rejection') {
    const { event, reason, message } = entry;
    notify({ type: 'event.rejected', data: { event: event.id, source: event.source, reason, message } });
  }
  if (entry.kind !== 'decision') return messages;
  for (const step of entry.steps) {
    if (isCommand(step)) messages.push(commandMessage(step, entry, hash));
    else if (isNotice(step)) notify(step);
  }
  return messages;
}
