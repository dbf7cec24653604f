import type { Command } from 'commander';
import { openBackend } from '../backend.ts';
import { serveHealth, startProcess } from '../process.ts';
import { readSettings, required } from '../settings.ts';

export function declare(command: Command): void {
  command.addHelpText('after', '\nIt needs KAFKA_BROKERS. docs/running.md lists the other settings.').action(worker);
}

async function worker(): Promise<void> {
  const settings = readSettings();
  required(settings.kafka, 'KAFKA_BROKERS', 'worker');
  const running = startProcess('worker', settings);
  let isReady = () => false;
  await serveHealth(running, settings, () => isReady());
  const backend = await openBackend(settings, '', running.log);
  const service = backend.work(running);
  isReady = service.isReady;
  await service.done.finally(() => backend.close());
  running.log.info('stopped');
}
