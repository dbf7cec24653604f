import type { Identified } from '../contract/envelope.ts';
import { LIMITS } from '../contract/limits.ts';

/** What is remembered of a run of events. */
export interface Generation {
  /** The digest of each event's content, by source and id. */
  digests: Map<string, string>;
  /** The time of each source's last event about each node or workload. */
  latest: Map<string, number>;
  /** The latest time among its events. */
  until: number;
}

const generation = (): Generation => ({ digests: new Map(), latest: new Map(), until: 0 });
const identity = ({ source, id }: Identified) => `${source}\0${id}`;

function topic({ source, data }: Identified): string | undefined {
  if ('workload' in data && data.workload) return `${source}\0workload\0${data.workload}`;
  return 'node' in data && data.node ? `${source}\0node\0${data.node}` : undefined;
}

/** The window in which repeats are recognised. It forgets a generation at a time, which costs nothing per event. */
export class Seen {
  young = generation();
  old = generation();
  /** An event from before this time could be a repeat of one that has been forgotten. */
  horizon = 0;

  digestOf(event: Identified): string | undefined {
    const key = identity(event);
    return this.young.digests.get(key) ?? this.old.digests.get(key);
  }

  /** The time of the same source's last event about the same node or workload. */
  latestLike(event: Identified): number | undefined {
    const key = topic(event);
    return key === undefined ? undefined : (this.young.latest.get(key) ?? this.old.latest.get(key));
  }

  add(event: Identified, digest: string, now: number) {
    if (this.young.digests.size >= LIMITS.rememberedEvents) {
      this.horizon = Math.max(this.horizon, this.old.until);
      [this.old, this.young] = [this.young, generation()];
    }
    this.young.digests.set(identity(event), digest);
    if (event.time === undefined) return;
    // A publisher whose clock runs ahead must not make everyone's honest events stale.
    const time = Math.min(Date.parse(event.time), now);
    this.young.until = Math.max(this.young.until, time);
    const key = topic(event);
    if (key !== undefined) this.young.latest.set(key, time);
  }
}
