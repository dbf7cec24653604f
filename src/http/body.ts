import { isUtf8 } from 'node:buffer';
import type { FastifyRequest } from 'fastify';
import { InputError } from '../contract/errors.ts';
import { Refusal } from './refusal.ts';

export const mediaTypeOf = ({ headers }: FastifyRequest) =>
  headers['content-type']?.split(';')[0]?.trim().toLowerCase();

export const bytesOf = ({ body }: FastifyRequest) => (Buffer.isBuffer(body) ? body : Buffer.of());

/** A request's body, or nothing if it has none. A form cannot send a JSON type, which keeps other sites' forms out. */
export function jsonOf(request: FastifyRequest): unknown {
  const bytes = bytesOf(request);
  if (bytes.length === 0) return undefined;
  if (!/[/+]json$/.test(mediaTypeOf(request) ?? '')) {
    throw new Refusal(415, 'Content-Type must be JSON, such as application/json or application/cloudevents+json');
  }
  if (!isUtf8(bytes)) throw new InputError('the body is not UTF-8');
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new InputError(`the body is not JSON: ${error instanceof Error ? error.message : error}`);
  }
}
