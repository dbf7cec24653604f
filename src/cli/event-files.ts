// Files of events, in the short form or as whole CloudEvents.
import { readEvent } from '../contract/envelope.ts';
import { InputError } from '../contract/errors.ts';
import { readItems } from './documents/documents.ts';
import type { Take } from './documents/item.ts';
import { faultAt, nameOf } from './files.ts';
import { note } from './text.ts';

const FAULTS_SHOWN = 10;

interface Defaults {
  cluster?: string;
  /** Begins the ids that are filled in, which go on with a count. The same files then give the same ids. */
  idPrefix?: string;
}

/** Fills in, in place, what the short form leaves out. What is no object stays as it is, for the worker to reject. */
export function completer({ cluster, idPrefix = 'event' }: Defaults) {
  let count = 0;
  return (event: unknown) => {
    count++;
    if (typeof event !== 'object' || event === null || Array.isArray(event)) return event;
    const given: { specversion?: unknown; id?: unknown; source?: unknown; subject?: unknown } = event;
    given.specversion ??= '1.0';
    given.id ??= `${idPrefix}-${count}`;
    given.source ??= 'allot-cli';
    given.subject ??= cluster || 'default';
    return event;
  };
}

/** An empty file is no error, but it is often what a failed export has left. */
async function readEach(path: string, take: Take) {
  if ((await readItems(path, take)) === 0) note(`allot: ${nameOf(path)} holds no events`);
}

/** Structured CloudEvents, not checked: only a fault in a file's syntax, or past its limits, is an error. */
export async function readEventFiles(paths: string[], defaults: Defaults = {}): Promise<unknown[]> {
  const events: unknown[] = [];
  for (const path of paths) await readEach(path, (value) => events.push(value));
  return events.map(completer(defaults));
}

export interface PlacedEvent {
  event: unknown;
  id: string;
  cluster: string;
  path: string;
  line: number;
}

/** The same, with the place of each. If any is malformed there are none: the error names the first few. */
export async function readSoundEvents(paths: string[], defaults: Defaults): Promise<PlacedEvent[]> {
  const complete = completer(defaults);
  const events: PlacedEvent[] = [];
  const faults: string[] = [];
  const refusal = () => new InputError(`${faults.join('\n')}\nNothing was sent.`);
  for (const path of paths) {
    await readEach(path, (value, line) => {
      const event = complete(value);
      const reading = readEvent(event);
      if (reading.ok) events.push({ event, id: reading.event.id, cluster: reading.cluster, path, line });
      else if (faults.push(faultAt(path, line, reading.message).message) === FAULTS_SHOWN) throw refusal();
    });
  }
  if (faults.length > 0) throw refusal();
  return events;
}
