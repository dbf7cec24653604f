// The HTTP binding of CloudEvents 1.0.
import type { FastifyRequest } from 'fastify';
import { InputError } from '../contract/errors.ts';
import { LIMITS } from '../contract/limits.ts';
import type { Input } from '../worker/intake.ts';
import { jsonOf, mediaTypeOf } from './body.ts';
import { Refusal } from './refusal.ts';

/** A value may be a quoted string, and is then percent-decoded once. Node reads a header's bytes as Latin-1. */
function decode(name: string, value: string): string {
  const unquoted = /^".*"$/.test(value) ? value.slice(1, -1).replace(/\\(.)/g, '$1') : value;
  try {
    return decodeURIComponent(unquoted.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`));
  } catch {
    throw new InputError(`the header ${name} is not percent-encoded UTF-8; write "%" as "%25"`);
  }
}

function attributesOf({ headers }: FastifyRequest): [string, string][] {
  const given = Object.entries(headers).filter(([name]) => name.startsWith('ce-'));
  return given.map(([name, value]) => [name.slice('ce-'.length), decode(name, String(value))]);
}

/** An event that is too large or too deep is rejected on its own, so that those around it take effect. */
export function inputOf(event: unknown): Input {
  const refuse = (message: string, text?: string): Input => ({
    event,
    text,
    refusal: { reason: 'malformed', message },
  });
  try {
    const text = JSON.stringify(event);
    const bytes = Buffer.byteLength(text);
    if (bytes <= LIMITS.eventBytes) return { event, text };
    return refuse(`the event has ${bytes} bytes, and the limit is ${LIMITS.eventBytes}`, text);
  } catch {
    return refuse(`the event is nested more than ${LIMITS.nesting} deep`);
  }
}

export function requireFew(events: unknown[]) {
  if (events.length <= LIMITS.eventsInRequest) return;
  throw new Refusal(413, `there are ${events.length} events, and the limit is ${LIMITS.eventsInRequest} at a time`);
}

/** A request of any mode as structured events. With no ce- header it cannot be binary, so plain JSON will do. */
export function eventsOf(request: FastifyRequest): { events: unknown[]; isBatch: boolean } {
  const type = mediaTypeOf(request);
  const body = jsonOf(request);
  const attributes = type?.startsWith('application/cloudevents') ? [] : attributesOf(request);
  if (attributes.length > 0) return { events: [{ ...Object.fromEntries(attributes), data: body }], isBatch: false };
  if (body === undefined) throw new InputError('the body is empty, and there are no ce- headers');
  if (Array.isArray(body)) {
    requireFew(body);
    return { events: body, isBatch: true };
  }
  if (type?.startsWith('application/cloudevents-batch')) throw new InputError('a batch must be a JSON array');
  return { events: [body], isBatch: false };
}
