// Where the ledger lives, and how events reach its writer: through Kafka if that is set, else within this process.
import type { Ledger } from '../ledger/ledger.ts';
import type { Input, Receipt } from '../worker/intake.ts';
import { workerMetrics } from '../worker/metrics.ts';
import type { Ports } from '../worker/ports.ts';
import { type Service, startService } from '../worker/service.ts';
import type { Logger } from './log.ts';
import type { Process } from './process.ts';
import type { Settings } from './settings.ts';

interface Adapter extends Ports {
  submit(inputs: Input[]): Promise<Receipt[]>;
  close(): Promise<void>;
}

export interface Backend {
  ledger: Ledger;
  /** Resolves once the inputs are in the ledger, whichever process writes it. Rejects with `Unavailable`. */
  submit(inputs: Input[]): Promise<Receipt[]>;
  /** Runs a worker and its relay in this process. */
  work(process: Process): Service;
  close(): Promise<void>;
}

async function openEmbedded(directory: string, log: Logger): Promise<Adapter> {
  const [{ FileLedger }, { MemoryInbox, soleWriter }] = await Promise.all([
    import('../ledger/file.ts'),
    import('../worker/alone.ts'),
  ]);
  const ledger = await FileLedger.open(directory);
  if (ledger.tornBytes > 0) log.warn({ bytes: ledger.tornBytes }, 'cut off a half-written, unacknowledged last line');
  const inbox = new MemoryInbox();
  return {
    ledger,
    roster: soleWriter,
    inbox: () => inbox,
    submit: (inputs) => inbox.submit(inputs),
    close() {
      inbox.close();
      return ledger.close();
    },
  };
}

/** With `migrate`, topics that are missing are created. */
export async function openBackend(
  { kafka }: Pick<Settings, 'kafka'>,
  directory: string,
  log: Logger,
  { migrate = false } = {},
): Promise<Backend> {
  const adapter: Adapter = kafka
    ? await (await import('../kafka/kafka.ts')).openKafka(kafka, log, migrate ? {} : undefined)
    : await openEmbedded(directory, log);
  const { ledger, submit, close } = adapter;
  return {
    ledger,
    submit,
    close,
    work: ({ log, metrics, stopping }) => startService({ ...adapter, log, metrics: workerMetrics(metrics) }, stopping),
  };
}
