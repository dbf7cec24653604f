import { SetupError } from '../ledger/ledger.ts';
import { createLog } from './log.ts';
import { readSettings } from './settings.ts';

export async function migrate(layout: { partitions?: number; replicationFactor?: number }): Promise<void> {
  const { kafka, databaseUrl, logLevel } = readSettings();
  if (!kafka && !databaseUrl) {
    throw new SetupError('allot migrate needs KAFKA_BROKERS, DATABASE_URL or both; `allot serve` needs no migration');
  }
  const log = createLog('migrate', logLevel);
  if (kafka) {
    const { openKafka } = await import('../kafka/kafka.ts');
    const { ledger, close } = await openKafka(kafka, log, layout);
    await close();
    log.info({ prefix: kafka.prefix, partitions: ledger.partitions }, 'the topics are ready');
  }
}
