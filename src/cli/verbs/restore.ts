import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { formatAnchor } from '../../audit/anchors.ts';
import { type Restoration, type RestoreOptions, restoreLedger } from '../../audit/restore.ts';
import { InputError } from '../../contract/errors.ts';
import type { KafkaSettings } from '../../kafka/settings.ts';
import { syncNames } from '../../ledger/directory.ts';
import { FileLedger } from '../../ledger/file.ts';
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

/** It is written beside the empty ledger and then takes its place, so an interrupted restore leaves nothing to run on. */
async function intoDirectory(directory: string, options: RestoreOptions): Promise<Restoration> {
  const present = await FileLedger.open(directory);
  const staging = join(directory, 'restoring');
  try {
    if ((await present.end()) > 0) {
      throw new InputError(`${directory} already holds a ledger; choose another --data. Nothing was changed.`);
    }
    await rm(staging, { recursive: true, force: true });
    const ledger = await FileLedger.open(staging);
    const restoration = await restoreLedger({ ledger }, options).finally(() => ledger.close());
    await rm(join(directory, 'snapshots'), { recursive: true, force: true });
    for (const name of ['snapshots', 'ledger.jsonl']) {
      if (existsSync(join(staging, name))) await rename(join(staging, name), join(directory, name));
    }
    await syncNames(directory);
    return restoration;
  } finally {
    await rm(staging, { recursive: true, force: true });
    await present.close();
  }
}

async function intoKafka(settings: KafkaSettings, options: RestoreOptions): Promise<Restoration> {
  const { openKafka } = await import('../../kafka/kafka.ts');
  const kafka = await openKafka(settings, options.log, {});
  return restoreLedger(kafka, options).finally(() => kafka.close());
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
      const { kafka } = readSettings();
      const { data, waiting } = options;
      async function restoreFrom(path: string) {
        const source = (stage: string) => withProgress(stage, linesOf(path));
        const terms = { source, waiting, log: createLog('restore', 'warn') };
        if (data !== undefined) return intoDirectory(data, terms);
        if (kafka) return intoKafka(kafka, terms);
        throw new InputError('say where to restore to: --data DIRECTORY, or KAFKA_BROKERS');
      }
      const restoration = await ((await isRegularFile(file))
        ? restoreFrom(file)
        : withCopy(linesOf(file), restoreFrom));
      await show(restoration, options, (done) => describe(done, data ?? `the topic ${kafka?.prefix}.ledger`));
    });
}
