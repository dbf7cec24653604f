// A desk that needs no `allot serve`: events go to the events topic, and commands come from following the ledger.
import { AllotError } from '../client/connection.ts';
import type { Desk } from '../client/desk.ts';
import { ReadModel } from '../http/model/read-model.ts';
import { Unavailable } from '../worker/ports.ts';
import { openBackend } from './backend.ts';
import { createLog } from './log.ts';
import { readSettings } from './settings.ts';

function asClientError(error: unknown): never {
  throw error instanceof Unavailable ? new AllotError(error.message, 503) : error;
}

export async function openKafkaDesk(cluster: string): Promise<Desk & { close(): Promise<void> }> {
  const settings = readSettings();
  const log = createLog('allot', process.env.LOG_LEVEL ? settings.logLevel : 'warn');
  const backend = await openBackend(settings, '', log);
  const model = new ReadModel(backend.ledger);
  const closed = new AbortController();
  let following: Promise<void> | undefined;
  return {
    cluster,
    submit: (events) => backend.submit(events.map((event) => ({ event }))).catch(asClientError),
    commands({ after = 0, limit = 1000, waitSeconds = 0, ...rest } = {}, signal) {
      following ??= model.follow(log, closed.signal);
      const query = { ...rest, after: Number(after), limit, wait: waitSeconds * 1000 };
      return model.commands(cluster, query, signal).catch(asClientError);
    },
    async close() {
      closed.abort();
      await following;
      await backend.close();
    },
  };
}
