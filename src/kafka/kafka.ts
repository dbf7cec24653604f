// The worker's ports on Kafka.
import type { Logger } from 'pino';
import type { Input } from '../worker/intake.ts';
import { Connection } from './connection.ts';
import { KafkaInbox } from './inbox.ts';
import { KafkaLedger } from './ledger.ts';
import { kafkaOutbox } from './outbox.ts';
import { failureAtStart } from './refusals.ts';
import { KafkaRoster } from './roster.ts';
import type { KafkaSettings } from './settings.ts';
import { Submitter } from './submitter.ts';
import { countPartitions, createTopics, type Layout } from './topics.ts';

async function openLedger(connection: Connection, layout?: Layout): Promise<KafkaLedger> {
  const created = layout ? await createTopics(connection, layout) : [];
  if (created.length > 0) connection.log.info({ topics: created }, 'created topics');
  const ledger = new KafkaLedger(connection, await countPartitions(connection, 'ledger', layout !== undefined));
  if (layout) await ledger.check(true);
  return ledger;
}

function perPartition<T>(make: (partition: number) => T): (partition: number) => T {
  const made: T[] = [];
  return (partition) => {
    made[partition] ??= make(partition);
    return made[partition];
  };
}

/** With a layout, it first creates the topics that are missing. */
export async function openKafka(settings: KafkaSettings, log: Logger, layout?: Layout) {
  const connection = new Connection(settings, log);
  const ledger = await openLedger(connection, layout).catch((error) => {
    connection.close();
    throw failureAtStart(error, settings);
  });
  const roster = new KafkaRoster(connection);
  const submitter = new Submitter(connection, ledger);
  // These outlive a term: an inbox remembers its quarantine, and an outbox keeps two terms' messages in order.
  const inbox = perPartition((partition) => new KafkaInbox(connection, ledger, roster, partition));
  const outbox = perPartition((partition) => kafkaOutbox(connection, partition));
  return {
    ledger,
    roster,
    inbox,
    outbox,
    submit: (inputs: Input[]) => submitter.submit(inputs),
    async close() {
      submitter.close();
      connection.close();
    },
  };
}
