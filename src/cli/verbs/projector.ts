import { once } from 'node:events';
import type { Command } from 'commander';
import { openKafka } from '../../kafka/kafka.ts';
import { startProjection } from '../../projector/background.ts';
import { serveHealth, startProcess } from '../process.ts';
import { readSettings, required } from '../settings.ts';

export function declare(command: Command): void {
  command
    .addHelpText('after', '\nIt needs KAFKA_BROKERS and DATABASE_URL. A second one stands by, and takes over.')
    .action(projector);
}

async function projector(): Promise<void> {
  const settings = readSettings();
  const kafka = required(settings.kafka, 'KAFKA_BROKERS', 'projector');
  const url = required(settings.databaseUrl, 'DATABASE_URL', 'projector');
  const running = startProcess('projector', settings);
  const { log, metrics, stopping } = running;
  let isReady = () => false;
  await serveHealth(running, settings, () => isReady());
  const { ledger, close } = await openKafka(kafka, log);
  const projection = startProjection({ ledger, store: { url }, log, metrics });
  isReady = projection.isReady;
  if (!stopping.aborted) await once(stopping, 'abort');
  await projection.close();
  await close();
  log.info('stopped');
}
