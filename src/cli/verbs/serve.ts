import { join } from 'node:path';
import { type Command, Option } from 'commander';
import type { FastifyInstance } from 'fastify';
import { DEFAULT_PORT } from '../../client/connection.ts';
import { isLoopback, parseTokens } from '../../http/access.ts';
import { ReadModel } from '../../http/model/read-model.ts';
import { ROUTES } from '../../http/routes/all.ts';
import { createServer } from '../../http/server.ts';
import { pause } from '../../ledger/bell.ts';
import { SetupError } from '../../ledger/ledger.ts';
import { startProjection } from '../../projector/background.ts';
import { pageRoutes } from '../../web/routes.ts';
import { openBackend } from '../backend.ts';
import { wholeNumber } from '../options.ts';
import { startProcess } from '../process.ts';
import { readSettings, type Settings } from '../settings.ts';

const LAST_ANSWERS_MS = 3000;

interface Options {
  data: string;
  host: string;
  port: number;
  apiOnly?: boolean;
}

function refuseUnsafe({ host, apiOnly }: Options, { api, kafka, databaseUrl }: Settings) {
  if (api.tokens === undefined && !isLoopback(host)) {
    throw new SetupError(
      `listening on ${host} would let anyone publish and read; set ALLOT_TOKENS or ALLOT_TOKENS_FILE`,
    );
  }
  if (apiOnly && !(kafka && databaseUrl)) throw new SetupError('--api-only needs KAFKA_BROKERS and DATABASE_URL');
}

async function listen(app: FastifyInstance, { host, port }: Options): Promise<string> {
  return app.listen({ host, port }).catch((cause: NodeJS.ErrnoException) => {
    const why = cause.code === 'EADDRINUSE' ? 'it is in use; choose another with --port' : cause.message;
    throw new SetupError(`cannot listen on ${host} port ${port}: ${why}`, { cause });
  });
}

/** Requests under way may finish, but no kept-alive connection or slow reader holds the process. */
async function hangUp(app: FastifyInstance) {
  const idle = setInterval(() => app.server.closeIdleConnections(), 20);
  const late = setTimeout(() => app.server.closeAllConnections(), LAST_ANSWERS_MS);
  await app.close();
  clearInterval(idle);
  clearTimeout(late);
}

async function serve(options: Options) {
  const given = readSettings();
  refuseUnsafe(options, given);
  const tokens = given.api.tokens === undefined ? undefined : parseTokens(given.api.tokens);
  const isEmbedded = !(given.kafka && given.databaseUrl);
  const settings = isEmbedded ? { ...given, kafka: undefined, databaseUrl: undefined } : given;
  const { log, metrics, stopping: signalled } = startProcess('serve', settings);
  if (isEmbedded && (given.kafka || given.databaseUrl)) {
    log.warn('running embedded, and using neither server: that takes both KAFKA_BROKERS and DATABASE_URL');
  }

  const { ledger, submit, work, close } = await openBackend(settings, options.data, log, { migrate: !options.apiOnly });
  const [failed, ended] = [new AbortController(), new AbortController()];
  const stopping = AbortSignal.any([signalled, failed.signal]);
  const model = new ReadModel(ledger);
  const following = model.follow(log, ended.signal);
  const store = settings.databaseUrl ? { url: settings.databaseUrl } : { directory: join(options.data, 'postgres') };
  const { queryTimeoutMs } = settings.api;
  const projection = startProjection({ ledger, store, log, metrics, queryTimeoutMs, project: !options.apiOnly });
  let isWriting = () => options.apiOnly ?? false;
  const isReady = () => !stopping.aborted && model.isLoaded && isWriting();
  const app = createServer(
    { ledger, model, projection, submit, isReady, metrics, log },
    { routes: [...ROUTES, ...pageRoutes], tokens, requestsPerSecond: settings.api.requestsPerSecond, stopping },
  );
  try {
    const url = await listen(app, options);
    const service = options.apiOnly ? undefined : work({ log, metrics, stopping });
    if (service) isWriting = service.isReady;
    log.info({ url, data: isEmbedded ? options.data : undefined, tokens: tokens?.size ?? 0 }, 'listening');
    await (service?.done ?? pause(stopping));
  } finally {
    failed.abort();
    await hangUp(app);
    ended.abort();
    await Promise.all([following, projection.close()]);
    await close();
  }
  log.info('stopped');
}

export function declare(command: Command) {
  const port = new Option('--port <port>', '0 takes a free one').argParser(wholeNumber(0, 65_535));
  command
    .addOption(new Option('--data <directory>', 'where the embedded mode keeps its files').default('.allot'))
    .addOption(port.default(DEFAULT_PORT))
    .addOption(new Option('--host <address>', 'any but loopback needs ALLOT_TOKENS').default('127.0.0.1'))
    .option('--api-only', 'leave the worker and the projector to other processes')
    .addHelpText('after', '\nIt is embedded, and needs no other server, unless KAFKA_BROKERS and DATABASE_URL are set.')
    .action(serve);
}
