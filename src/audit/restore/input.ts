// Where in the events topic a worker is to go on after a restore.
import type { Entry } from '../../contract/entries.ts';
import { readEvent } from '../../contract/envelope.ts';
import { InputError } from '../../contract/errors.ts';
import type { Inbox } from '../../worker/ports.ts';

/** What becomes of waiting input that the export cannot account for. */
export type Waiting = 'read' | 'skip';

export type Taken = Extract<Entry, { kind: 'event' | 'rejection' }>;

/** The offset after an input, if this is the topic that it came from. A name would not tell: topics are made anew. */
async function offsetPast(inbox: Inbox, end: number, { origin, event }: Taken): Promise<number | undefined> {
  const offset = origin?.via === 'kafka' ? Number(origin.offset) : end;
  if (offset >= end) return undefined;
  const reading = new AbortController();
  try {
    for await (const { arrivals, next } of inbox.read(offset, reading.signal)) {
      if (next <= offset) continue;
      const found = readEvent(arrivals.find((arrival) => arrival.offset === offset)?.input.event);
      const { id, source } = found.ok ? found.event : found;
      return arrivals[0]?.offset === offset && id === event.id && source === event.source ? offset + 1 : undefined;
    }
  } finally {
    reading.abort();
  }
}

/** Reading old input again would repeat it, and skipping new input would lose it, so neither is guessed. */
export async function inputSpan(inbox: Inbox | undefined, last: Taken | undefined, waiting: Waiting | undefined) {
  const end = (await inbox?.end()) ?? 0;
  if (!inbox || end === 0 || waiting === 'skip') return { from: end, end };
  const from = (last && (await offsetPast(inbox, end, last))) ?? (waiting === 'read' ? 0 : undefined);
  if (from !== undefined) return { from, end };
  throw new InputError(
    'the events topic holds events, and the export does not tell whether it has taken them. Say `--waiting read` ' +
      'if they are new, or `--waiting skip` if they are old. Nothing was changed.',
  );
}
