import { type Command, Option } from 'commander';
import { formatAnchor } from '../../audit/anchors.ts';
import { restoreDirectory } from '../../audit/restore/directory.ts';
import { type Restoration, type RestoreOptions, restoreLedger } from '../../audit/restore/restore.ts';
import { InputError } from '../../contract/errors.ts';
import type { KafkaSettings } from '../../kafka/settings.ts';
import { linesOf } from '../files.ts';
import { isRegularFile, withCopy } from '../ledger-files.ts';
import { createLog } from '../log.ts';
import { withProgress } from '../progress.ts';
import { readSettings } from '../settings.ts';
import { counted, show } from '../text.ts';

interface Options extends Pick<RestoreOptions, 'waiting'> {
  data?: string;
  json?: boolean;
}

async function intoKafka(settings: KafkaSettings, options: RestoreOptions): Promise<Restoration> {
  const { openKafka } = await import('../../kafka/kafka.ts');
  const kafka = await openKafka(settings, options.log, {});
  return restoreLedger(kafka, options).finally(() => kafka.close());
}

function targetOf(data: string | undefined): { place: string; restore(options: RestoreOptions): Promise<Restoration> } {
  if (data !== undefined) return { place: data, restore: (options) => restoreDirectory(data, options) };
  const { kafka } = readSettings();
  if (!kafka) throw new InputError('say where to restore to: --data DIRECTORY, or KAFKA_BROKERS');
  return { place: `the topic ${kafka.prefix}.ledger`, restore: (options) => intoKafka(kafka, options) };
}

function* describe({ clusters, waiting }: Restoration, place: string): Generator<string> {
  const entries = clusters.reduce((sum, { position }) => sum + position, 0);
  yield `Restored ${counted(entries, 'entry', 'entries')} of ${counted(clusters.length, 'cluster')} into ${place}.`;
  for (const head of clusters) yield `  partition ${head.partition}  ${formatAnchor(head)}`;
  if (waiting > 0) yield 'The events topic holds input that the export has not taken. A worker will read it.';
}

export function declare(command: Command): void {
  command
    .argument('<file>', 'what `allot export` wrote; "-" is standard input')
    .option('--data <directory>', 'the embedded ledger to make; without it, the Kafka of KAFKA_BROKERS')
    .addOption(
      new Option('--waiting <what>', 'what a worker does with input that already waits in Kafka').choices([
        'read',
        'skip',
      ]),
    )
    .option('--json', 'print JSON')
    .action(async (file: string, options: Options) => {
      const { place, restore } = targetOf(options.data);
      const log = createLog('restore', 'warn');
      const from = (path: string) =>
        restore({ source: (stage) => withProgress(stage, linesOf(path)), waiting: options.waiting, log });
      const restoration = await ((await isRegularFile(file)) ? from(file) : withCopy(linesOf(file), from));
      await show(restoration, options, () => describe(restoration, place));
    });
}
