// Turns one input into the fact that the ledger will hold about it.
import { hash } from 'node:crypto';
import { objectionTo } from '../cluster/admission.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { RejectionReason } from '../contract/commands.ts';
import type { Fact, Origin } from '../contract/entries.ts';
import type { Identified, Reading } from '../contract/envelope.ts';
import { quote } from '../contract/fields.ts';

const EXCERPT_LENGTH = 500;

export interface Input {
  /** A structured CloudEvent, parsed but not checked. Whoever parses it enforces `LIMITS.eventBytes`. */
  event?: unknown;
  /** Set if the transport already knows that the input must be rejected. */
  refusal?: { reason: RejectionReason; message: string };
  /** The raw input, for the excerpt in a rejection. */
  text?: string;
  /** Where a rejection is recorded if the event names no cluster, or is refused for naming the one that it does. */
  cluster?: string;
  origin?: Origin;
  actor?: string;
}

export type Receipt = { cluster: string; id?: string; source?: string } & (
  | { status: 'accepted'; position: number }
  | { status: 'repeated' }
  | { status: 'rejected'; position: number; reason: RejectionReason; message: string }
);

type Verdict = Extract<Fact, { kind: 'event' | 'rejection' }> | { kind: 'repeat'; event: Identified };

export function clusterOf(input: Input, reading: Reading): string {
  if (input.refusal && input.cluster !== undefined) return input.cluster;
  return reading.cluster ?? input.cluster ?? 'default';
}

/** JSON escapes what Postgres cannot store, so an excerpt is safe wherever it goes. */
const escaped = (text: string) => JSON.stringify(text).slice(1, -1);
const storable = (text: string) => text.replace(/\0|\p{Surrogate}/gu, escaped);

function rejection(
  input: Input,
  event: { id?: string; source?: string; type?: string },
  reason: RejectionReason,
  message: string,
): Verdict {
  const { id, source, type } = event;
  const { origin, actor, text } = input;
  const excerpt = text === undefined ? undefined : storable(text.slice(0, EXCERPT_LENGTH));
  return { kind: 'rejection', event: { id, source, type }, reason, message: storable(message), excerpt, origin, actor };
}

function staleness({ seen }: Cluster, event: Identified): string | undefined {
  if (event.time === undefined) return undefined;
  const time = Date.parse(event.time);
  const before = (limit: number, what: string) =>
    `time: ${event.time} lies before ${new Date(limit).toISOString()}, ${what}`;
  if (time < seen.horizon) return before(seen.horizon, 'so it may repeat an event that is no longer remembered');
  const latest = seen.latestLike(event) ?? time;
  return time < latest ? before(latest, 'when this source last spoke of the same node or workload') : undefined;
}

export function judge(cluster: Cluster, input: Input, reading: Reading): Verdict {
  const identity = reading.ok ? reading.event : reading;
  if (input.refusal) return rejection(input, identity, input.refusal.reason, input.refusal.message);
  if (!reading.ok) return rejection(input, identity, 'malformed', reading.message);
  const { event } = reading;
  const digest = hash('sha256', event.type + JSON.stringify(event.data), 'base64url').slice(0, 12);
  const earlier = cluster.seen.digestOf(event);
  if (earlier === digest) return { kind: 'repeat', event };
  if (earlier) {
    const reuse = `id: ${quote(event.source)} has used ${quote(event.id)} for another event`;
    return rejection(input, event, 'conflict', reuse);
  }
  const stale = staleness(cluster, event);
  if (stale) return rejection(input, event, 'stale', stale);
  const objection = objectionTo(cluster, event);
  if (objection) return rejection(input, event, 'impossible', objection);
  return { kind: 'event', event, digest, origin: input.origin, actor: input.actor };
}
