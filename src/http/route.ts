// An endpoint as data, from which both its handler and its OpenAPI description are made.
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import * as z from 'zod';
import { InputError } from '../contract/errors.ts';
import { check, fields } from '../contract/fields.ts';
import { parseMoment } from '../contract/moment.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Projection } from '../projector/projection.ts';
import type { Input, Receipt } from '../worker/intake.ts';
import type { Caller, Scope } from './access.ts';
import { jsonOf } from './body.ts';
import type { ReadModel } from './model/read-model.ts';

/** What the endpoints work with. */
export interface Context {
  ledger: Ledger;
  model: ReadModel;
  projection: Projection;
  submit(inputs: Input[]): Promise<Receipt[]>;
  isReady(): boolean;
  metrics: Registry;
  log: Logger;
}

interface Exchange {
  request: FastifyRequest<{ Params: { cluster?: string } }>;
  reply: FastifyReply;
  caller: Caller;
  /** Aborts when the caller has gone, or the server is stopping. */
  signal: AbortSignal;
}

interface Description {
  method: 'GET' | 'POST';
  path: string;
  /** The token must have this scope, or one of these. */
  scope: Scope | Scope[] | 'none';
  summary: string;
  /** For the description only: the schema of its JSON, or else its media type. */
  returns?: z.ZodType | string;
}

export interface Route extends Description {
  query: z.ZodRawShape;
  body?: z.ZodType;
  handle(exchange: Exchange, context: Context): Promise<unknown>;
}

interface Declaration<Shape extends z.ZodRawShape, Body> extends Description {
  query?: Shape;
  body?: z.ZodType<Body>;
  /** What it returns is sent as JSON, unless it returns `reply`. */
  answer(
    asked: Exchange & { cluster: string; query: z.output<z.ZodObject<Shape>>; body: Body },
    context: Context,
  ): unknown;
}

export const at = z
  .string()
  .transform((given) => parseMoment(given))
  .optional()
  .describe('As it was at a ledger position, or at a time such as 2030-01-01T03:00:00Z.');

function checked<T>(place: string, schema: z.ZodType<T>, value: unknown): T {
  const result = check(schema, value);
  if (!result.ok) throw new InputError(`${place}: ${result.message}`);
  return result.value;
}

export function route<Shape extends z.ZodRawShape, Body>({ answer, ...declared }: Declaration<Shape, Body>): Route {
  // Where the declaration gives no schema, its type parameter is one that the empty schema satisfies.
  const [queries, bodies] = [fields(declared.query ?? ({} as Shape)), declared.body ?? z.custom<Body>()];
  return {
    ...declared,
    query: queries.shape,
    async handle(exchange, context) {
      const { request } = exchange;
      // A page is opened by links, which gather parameters of their own.
      const query = checked('query', queries, declared.scope === 'none' && !declared.query ? {} : request.query);
      const body = checked('body', bodies, declared.body && jsonOf(request));
      return answer({ ...exchange, cluster: request.params.cluster ?? 'default', query, body }, context);
    },
  };
}
