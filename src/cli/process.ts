// What the long-running verbs share: stopping on a signal, and answering for their health and metrics.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { SetupError } from '../ledger/ledger.ts';
import { createLog, type Logger } from './log.ts';
import type { Settings } from './settings.ts';

const STOP_TIMEOUT_MS = 25_000;

export interface Process {
  log: Logger;
  metrics: Registry;
  /** Aborts on SIGTERM or SIGINT. The process then has a while to finish its batch, or until a second signal. */
  stopping: AbortSignal;
}

export function startProcess(name: string, settings: Settings): Process {
  const log = createLog(name, settings.logLevel);
  const metrics = new Registry();
  collectDefaultMetrics({ register: metrics });
  const stop = new AbortController();
  function abandon() {
    log.warn('stopping at once; whatever was acknowledged is in the ledger');
    process.exit(1);
  }
  for (const signal of ['SIGTERM', 'SIGINT']) {
    let firstAt: number | undefined;
    process.on(signal, () => {
      // Under npm one Ctrl-C arrives twice: from the terminal, and passed on.
      if (firstAt !== undefined) return Date.now() - firstAt > 500 && abandon();
      firstAt = Date.now();
      log.info({ signal }, 'stopping');
      setTimeout(abandon, STOP_TIMEOUT_MS).unref();
      stop.abort();
    });
  }
  return { log, metrics, stopping: stop.signal };
}

/** `/livez`, `/healthz` and `/metrics`, for a process that has no API. It never keeps the process alive. */
export async function serveHealth({ log, metrics }: Process, { health }: Settings, isReady: () => boolean) {
  if (health.port === undefined) return;
  const server = createServer(async (request, response) => {
    const answer = (status: number, body: string, type = 'text/plain') =>
      response.writeHead(status, { 'content-type': type, connection: 'close' }).end(body);
    const path = request.url?.split('?')[0];
    if (path === '/livez') answer(200, 'alive\n');
    else if (path === '/healthz') isReady() ? answer(200, 'ready\n') : answer(503, 'not ready\n');
    else if (path !== '/metrics') answer(404, 'there are /livez, /healthz and /metrics\n');
    else {
      await metrics.metrics().then(
        (text) => answer(200, text, metrics.contentType),
        () => answer(500, 'the metrics could not be collected\n'),
      );
    }
  });
  await once(server.listen(health.port, health.host).unref(), 'listening').catch((cause: Error) => {
    throw new SetupError(`cannot listen on ALLOT_HEALTH_PORT: ${cause.message}`, { cause });
  });
  log.info({ address: server.address() }, 'serving health and metrics');
}
