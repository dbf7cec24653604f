import type { Sealed } from '../contract/entries.ts';
import { outgoing } from '../contract/outgoing.ts';

/** An entry as the CloudEvents that came in and went out, one to a line. */
export function traceOf(sealed: Sealed): string {
  const { entry } = sealed;
  let text = '';
  if (entry.kind === 'event') {
    const { id, source, type, data, extensions } = entry.event;
    const event = { specversion: '1.0', id, source, type, subject: entry.cluster, time: entry.time, data };
    text = `${JSON.stringify(extensions ? { ...extensions, ...event } : event)}\n`;
  }
  for (const message of outgoing(sealed)) text += `${JSON.stringify(message)}\n`;
  return text;
}
