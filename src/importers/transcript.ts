// What every importer produces: events that the contract accepts, and notes on what they leave out.
import { readEvent } from '../contract/envelope.ts';
import type { EventInput } from '../contract/events.ts';
import { type Labels, quote } from '../contract/fields.ts';
import { LIMITS } from '../contract/limits.ts';

/** The file is wrong or damaged. The message reads "place: cause". */
export class ImportError extends Error {
  constructor(place: string, cause: string) {
    super(`${place}: ${cause}`);
  }
}

export type Deployment = Extract<EventInput, { type: 'deploy.requested' }>['data'];

export class Transcript {
  readonly events: EventInput[] = [];
  /** Each reads "place: what was not carried over". */
  readonly notes = new Set<string>();

  /** Refuses the file now, where the place is known, rather than have the event rejected later. */
  add(place: string, event: EventInput) {
    const reading = readEvent({ specversion: '1.0', id: 'import', source: 'import', subject: 'import', ...event });
    if (!reading.ok) throw new ImportError(place, `makes no valid ${event.type} event: ${reading.message}`);
    if (Buffer.byteLength(JSON.stringify(reading.event)) > LIMITS.eventBytes) {
      throw new ImportError(place, `makes a ${event.type} event above the limit of ${LIMITS.eventBytes} bytes`);
    }
    this.events.push(event);
  }

  note(place: string, text: string) {
    this.notes.add(`${place}: ${text}`);
  }
}

export type Importer = (text: string, transcript: Transcript) => void;

/** `node` and `zone` are labels of every node already, so a foreign label of that name gets a prefix. */
export const labelName = (name: string) => (name === 'node' || name === 'zone' ? `imported/${name}` : name);

export const nodeLabels = (given: Iterable<[string, string]>): Labels =>
  Object.fromEntries([...given].map(([name, value]) => [labelName(name), value]));

export function addOnce<T extends { place: string }>(known: Map<string, T>, name: string, item: T) {
  const first = known.get(name);
  if (first) throw new ImportError(item.place, `${quote(name)} is defined twice; the first is at ${first.place}`);
  known.set(name, item);
}

/** Hands out names that differ: `db`, then `db~2`. */
export class Names {
  readonly #claims = new Map<string, number>();

  claim(name: string): string {
    const count = (this.#claims.get(name) ?? 0) + 1;
    this.#claims.set(name, count);
    return count === 1 ? name : this.claim(`${name}~${count}`);
  }
}

export function append<Key, T>(lists: Map<Key, T[]>, key: Key, item: T) {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
