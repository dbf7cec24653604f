// The story of a cluster, a workload, a replica or a node: what was asked, what was commanded and why, and how it went.

import type { Cluster } from '../../cluster/cluster.ts';
import { NotFound } from '../../contract/errors.ts';
import type { Subject, Trail } from '../../projector/projection.ts';
import { type EventItem, eventsOf, type Item, itemsOf } from './items.ts';
import { countOlder } from './newest.ts';
import { inWords, type Words } from './phrases.ts';
import { type Absent, ambiguous, type Indexed, KINDS, type Kind, lookUp, type Named, type Sought } from './subject.ts';

export const HISTORY_LIMIT = { usual: 50, most: 10_000 };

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

export type TrailQuery = Subject & { until: number; limit: number };
export type FindTrails = (queries: TrailQuery[]) => Promise<Trail[]>;

/** What a history needs of the state, so that the state need not be held while the trails are found. */
export interface Located {
  cluster: string;
  position: number;
  sought: Sought | undefined;
}

export function locate(state: Cluster, { name, kind }: HistoryRequest): Located {
  const { cluster, position } = state.head;
  return { cluster, position, sought: name === undefined ? undefined : lookUp(state, name, kind ? [kind] : KINDS) };
}

const isEmpty = ({ commands, events, notices }: Trail) => commands.length + events.length + notices.length === 0;

/** The replica that had the index last, among the workload's newest commands. */
async function lastHolder({ cluster, position }: Located, { workload, index }: Indexed, find: FindTrails) {
  const [trail] = await find([{ cluster, workload, until: position, limit: HISTORY_LIMIT.most }]);
  const held = trail?.commands.flatMap(({ command: { data } }) =>
    'index' in data && data.index === index ? data.replica : [],
  );
  return held?.at(-1);
}

/** The state does not know what is gone, so each thing that the name may have been is looked for in the history. */
async function identify(located: Located, { name, kinds, indexed, unknown }: Absent, find: FindTrails): Promise<Named> {
  const { cluster, position: until } = located;
  const trails = await find(kinds.map((kind) => ({ cluster, until, limit: 1, [kind]: name })));
  const found = kinds.filter((_, i) => trails[i] && !isEmpty(trails[i])).map((kind) => ({ kind, name }));
  if (found.length > 1) throw ambiguous(name, found);
  if (found[0]) return found[0];
  const replica = indexed && (await lastHolder(located, indexed, find));
  if (replica === undefined) throw new NotFound(unknown);
  return { kind: 'replica', name: replica };
}

export async function tellHistory(
  located: Located,
  { before = Number.POSITIVE_INFINITY, limit = HISTORY_LIMIT.usual }: HistoryRequest,
  find: FindTrails,
): Promise<History> {
  const { cluster, position, sought } = located;
  const subject = sought && 'unknown' in sought ? await identify(located, sought, find) : sought;
  const until = Math.min(position, before - 1);
  const [trail] = await find([{ cluster, until, limit, ...(subject && { [subject.kind]: subject.name }) }]);
  if (!trail) throw new TypeError('a query got no trail');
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
