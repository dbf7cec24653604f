// The Kafka binding of CloudEvents 1.0.
import { isUtf8 } from 'node:buffer';
import { name } from '../contract/fields.ts';
import { LIMITS } from '../contract/limits.ts';
import type { Input } from '../worker/intake.ts';
import { header } from './headers.ts';
import type { KafkaRecord } from './reader.ts';

export const STRUCTURED = { 'content-type': 'application/cloudevents+json; charset=UTF-8' };

const EXCERPT_BYTES = 2000;
const utf8 = new TextDecoder();

export const malformed = (message: string) => ({ reason: 'malformed' as const, message });
export const tooLarge = (bytes: number) =>
  malformed(`the event has ${bytes} bytes, and the limit is ${LIMITS.eventBytes}`);

function attributesOf({ headers }: KafkaRecord): [string, Buffer][] {
  const attributes: [string, Buffer][] = [];
  for (const key in headers) {
    const given = headers[key];
    const value = Array.isArray(given) ? given.at(-1) : given;
    if (key.startsWith('ce_') && Buffer.isBuffer(value)) attributes.push([key.slice('ce_'.length), value]);
  }
  return attributes;
}

/** A record of either mode as a structured event, or why it is none. */
export function inputOf(record: KafkaRecord): Input {
  const value = record.value ?? Buffer.of();
  const type = header(record, 'content-type')?.toLowerCase();
  // With no ce_ header it cannot be binary, so a structured event needs no content type.
  const binary = type?.startsWith('application/cloudevents') ? [] : attributesOf(record);
  const bytes = binary.reduce((sum, [, attribute]) => sum + attribute.length, value.length);
  if (bytes > LIMITS.eventBytes) return { refusal: tooLarge(bytes), text: value.toString('utf8', 0, EXCERPT_BYTES) };

  const text = utf8.decode(value);
  const attributes =
    binary.length > 0
      ? { ...Object.fromEntries(binary.map(([key, given]) => [key, given.toString()])), datacontenttype: type }
      : undefined;
  const refuse = (message: string): Input => ({ refusal: malformed(message), event: attributes, text });
  if (!isUtf8(value) || !binary.every(([, given]) => isUtf8(given))) return refuse('the record is not UTF-8');
  if (type?.startsWith('application/cloudevents-batch')) {
    return refuse('Kafka has no batch mode; send each event as a record of its own');
  }
  if (text === '') return attributes ? { event: attributes } : refuse('the record is empty');
  try {
    const body: unknown = JSON.parse(text);
    return { event: attributes ? { ...attributes, data: body } : body, text };
  } catch (error) {
    return refuse(`the record is not JSON: ${error instanceof Error ? error.message : error}`);
  }
}

export const isName = (value: unknown): value is string =>
  typeof value === 'string' && !/\p{Surrogate}/u.test(value) && name.safeParse(value).success;

/** The cluster that an input names, before it is checked. It decides the partition. */
export function subjectOf({ event }: Input): string | undefined {
  const subject = typeof event === 'object' && event !== null && 'subject' in event ? event.subject : undefined;
  return isName(subject) ? subject : undefined;
}
