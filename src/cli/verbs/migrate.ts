import type { Command } from 'commander';
import type { Layout } from '../../kafka/topics.ts';
import { SetupError } from '../../ledger/ledger.ts';
import { createLog } from '../log.ts';
import { wholeNumber } from '../options.ts';
import { readSettings } from '../settings.ts';

const count = wholeNumber(1, 1000);

export function declare(command: Command): void {
  command
    .option('--partitions <count>', 'of each new topic; it cannot change later (default: 1)', count)
    .option('--replication-factor <count>', 'of each new topic (default: one a broker, up to 3)', count)
    .action(migrate);
}

async function migrate(layout: Layout): Promise<void> {
  const { kafka, databaseUrl, logLevel } = readSettings();
  if (!kafka && !databaseUrl) {
    throw new SetupError('allot migrate needs KAFKA_BROKERS, DATABASE_URL or both; `allot serve` needs no migration');
  }
  const log = createLog('migrate', logLevel);
  if (kafka) {
    const { openKafka } = await import('../../kafka/kafka.ts');
    const { ledger, close } = await openKafka(kafka, log, layout);
    await close();
    log.info({ prefix: kafka.prefix, partitions: ledger.partitions }, 'the topics are ready');
  }
  if (databaseUrl) {
    await (await import('../../projector/migrate.ts')).migrateDatabase(databaseUrl);
    log.info('the database is ready');
  }
}
