// A desk that needs no `allot serve`: events go to the events topic, and commands come from following the ledger.
import { AllotError } from '../client/connection.ts';
import type { Desk } from '../client/desk.ts';
import { ReadModel } from '../http/model/read-model.ts';
import { openKafka } from '../kafka/kafka.ts';
import { Unavailable } from '../worker/ports.ts';
import { quietLog } from './log.ts';
import { readSettings, required } from './settings.ts';

function asClientError(error: unknown): never {
  throw error instanceof Unavailable ? new AllotError(error.message, 503) : error;
}

export async function openKafkaDesk(cluster: string): Promise<Desk & { close(): Promise<void> }> {
  const settings = readSettings();
  const log = quietLog('allot', settings);
  const kafka = await openKafka(required(settings.kafka, 'KAFKA_BROKERS', 'publish'), log);
  const model = new ReadModel(kafka.ledger);
  const closed = new AbortController();
  let following: Promise<void> | undefined;
  return {
    cluster,
    submit: (events) => kafka.submit(events.map((event) => ({ event }))).catch(asClientError),
    commands({ after = 0, limit = 1000, waitSeconds = 0, ...rest } = {}, signal) {
      following ??= model.follow(log, closed.signal);
      const query = { ...rest, after: Number(after), limit, wait: waitSeconds * 1000 };
      return model.commands(cluster, query, signal).catch(asClientError);
    },
    async close() {
      closed.abort();
      await following;
      await kafka.close();
    },
  };
}
