import { STATUS_CODES } from 'node:http';
import fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { Histogram } from 'prom-client';
import { InputError, NotFound } from '../contract/errors.ts';
import { unknownName } from '../contract/fields.ts';
import { LIMITS } from '../contract/limits.ts';
import { ProjectionUnavailable } from '../projector/projection.ts';
import { Unavailable } from '../worker/ports.ts';
import { type Caller, identify, requireScope, type Tokens } from './access.ts';
import { Refusal } from './refusal.ts';
import type { Context, Route } from './route.ts';
import { Throttle } from './throttle.ts';

const REQUEST_TIMEOUT_MS = 60_000;

const HEADERS = {
  'cache-control': 'no-store',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
};

export interface ServerOptions {
  routes: Route[];
  tokens?: Tokens;
  requestsPerSecond: number;
  /** Ends the long polls. */
  stopping: AbortSignal;
}

function refusalFor(error: unknown): Refusal | undefined {
  if (!(error instanceof Error)) return undefined;
  if (error instanceof Refusal) return error;
  if (error instanceof InputError) return new Refusal(error instanceof NotFound ? 404 : 400, error.message);
  if (error instanceof Unavailable || error instanceof ProjectionUnavailable) return new Refusal(503, error.message);
  const status = 'statusCode' in error ? Number(error.statusCode) : 500;
  return status < 500 ? new Refusal(status, error.message) : undefined;
}

/** Errors have the shape of RFC 9457. */
function refuse(reply: FastifyReply, { statusCode: status, message: detail }: Refusal) {
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  if (status === 429 || status === 503) reply.header('retry-after', '1');
  return reply.code(status).type('application/problem+json').send({ title: STATUS_CODES[status], status, detail });
}

/** What its body will take. One of unknown length may take all that is allowed. */
function weigh({ headers }: FastifyRequest): number {
  const bytes = headers['transfer-encoding'] ? LIMITS.requestBytes : Number(headers['content-length'] ?? 0);
  if (bytes <= LIMITS.requestBytes) return bytes;
  throw new Refusal(413, `the body has ${bytes} bytes, and the limit is ${LIMITS.requestBytes}; send it in parts`);
}

function timeRequests(app: FastifyInstance, { metrics }: Context) {
  const seconds = new Histogram({
    name: 'allot_http_request_duration_seconds',
    help: 'How long requests took, long polls included.',
    labelNames: ['route', 'status'],
    registers: [metrics],
  });
  app.addHook('onResponse', (request, reply, done) => {
    seconds.observe({ route: request.routeOptions.url ?? 'none', status: reply.statusCode }, reply.elapsedTime / 1000);
    done();
  });
}

export function createServer(context: Context, { routes, tokens, requestsPerSecond, stopping }: ServerOptions) {
  const app = fastify({
    bodyLimit: LIMITS.requestBytes,
    requestTimeout: REQUEST_TIMEOUT_MS,
    // A name of the longest kind, with every character percent-encoded.
    routerOptions: { maxParamLength: 9 * LIMITS.nameLength },
    frameworkErrors: (error, _, reply) => void refuse(reply, new Refusal(400, error.message)),
  });
  const throttle = new Throttle(requestsPerSecond);
  const admitted = new WeakMap<FastifyRequest, { caller: Caller; signal: AbortSignal }>();
  const underWay = new Set<AbortController>();
  stopping.addEventListener('abort', () => {
    for (const exchange of underWay) exchange.abort();
  });

  /** Runs before the body is read. */
  function admit(request: FastifyRequest, reply: FastifyReply, { scope, method, path }: Route) {
    reply.headers(HEADERS);
    const caller = identify(request.headers, tokens, scope === 'none');
    if (scope !== 'none') requireScope(caller, [scope].flat(), `${method} ${path}`);
    // A probe must not fail because someone else is busy.
    const release = scope === 'none' ? undefined : throttle.admit(caller.actor, weigh(request));
    const exchange = new AbortController();
    underWay.add(exchange);
    if (stopping.aborted) exchange.abort();
    reply.raw.once('close', () => {
      release?.();
      underWay.delete(exchange);
      if (!reply.raw.writableFinished) exchange.abort();
    });
    admitted.set(request, { caller, signal: exchange.signal });
  }

  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => done(null, body));
  timeRequests(app, context);
  app.addHook('onRequest', async (request) => {
    if (!request.is404) return;
    const known = routes.map(({ method, path }) => `${method} ${path}`);
    throw new NotFound(unknownName('endpoint', `${request.method} ${request.url.split('?')[0]}`, known));
  });
  app.setErrorHandler((err, request, reply) => {
    const refusal = refusalFor(err);
    if (!refusal) context.log.error({ err, route: request.routeOptions.url }, 'a request failed');
    return refuse(reply, refusal ?? new Refusal(500, "allot failed on this request; the server's log has the cause"));
  });
  for (const one of routes) {
    app.route<{ Params: { cluster?: string } }>({
      method: one.method,
      url: one.path,
      onRequest: async (request, reply) => admit(request, reply, one),
      handler(request, reply) {
        const admission = admitted.get(request);
        if (!admission) throw new TypeError('a request was not admitted');
        return one.handle({ request, reply, ...admission }, context);
      },
    });
  }
  return app;
}
