// The API tells the worker who sent an event in a header, which any publisher could also write. So it is signed.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { name } from '../contract/fields.ts';
import { ACTOR, header, SIGNATURE } from './headers.ts';
import type { KafkaRecord } from './reader.ts';
import type { KafkaSettings } from './settings.ts';

/** Does for an API and a worker in one process. */
const PROCESS_KEY = randomBytes(32);

const sign = ({ actorKey }: KafkaSettings, actor: string, value: Buffer | string) =>
  createHmac('sha256', actorKey ?? PROCESS_KEY)
    .update(`${actor}\n`)
    .update(value)
    .digest('base64');

export const actorHeaders = (settings: KafkaSettings, actor: string, value: string) => ({
  [ACTOR]: actor,
  [SIGNATURE]: sign(settings, actor, value),
});

export function actorOf(settings: KafkaSettings, record: KafkaRecord): string | undefined {
  const actor = record.headers[ACTOR] && name.safeParse(header(record, ACTOR)).data;
  if (!actor) return undefined;
  const expected = Buffer.from(sign(settings, actor, record.value ?? ''));
  const given = Buffer.from(header(record, SIGNATURE) ?? '');
  return given.length === expected.length && timingSafeEqual(given, expected) ? actor : `unverified:${actor}`;
}
