import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import { isCommand, type Sealed } from '../contract/entries.ts';

export type WorkerMetrics = ReturnType<typeof workerMetrics>;

/** No metric is labelled by cluster, since publishers choose those names and there may be any number. */
export function workerMetrics(registry: Registry) {
  const about = (name: string, help: string, ...labelNames: string[]) => ({
    name: `allot_worker_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const entries = new Counter(about('entries_total', 'Entries written to the ledger.', 'kind'));
  const commands = new Counter(about('commands_total', 'Commands written to the ledger.', 'type'));
  const failures = new Counter(about('failures_total', 'Times that an error made the worker reload a partition.'));
  const partitions = new Gauge(about('partitions', 'Partitions that this worker should write.'));
  const lag = new Gauge(about('input_lag', 'Input offsets that the worker has not read yet.', 'partition'));
  const writes = new Histogram({
    ...about('write_seconds', 'Time for one durable write of the ledger.'),
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10],
  });

  function count(counter: Counter, labels: string[]): void {
    const totals = new Map<string, number>();
    for (const label of labels) totals.set(label, (totals.get(label) ?? 0) + 1);
    for (const [label, total] of totals) counter.labels(label).inc(total);
  }

  return {
    /** Call what it returns once the entries are durable. */
    writing(batch: Sealed[]): () => void {
      const observe = writes.startTimer();
      return () => {
        observe();
        const kinds = batch.map(({ entry }) => entry.kind);
        const steps = batch.flatMap(({ entry }) => (entry.kind === 'decision' ? entry.steps : []));
        const types = steps.filter(isCommand).map(({ type }) => type);
        count(entries, kinds);
        count(commands, types);
      };
    },
    lag: (partition: number, offsets: number) => lag.labels(String(partition)).set(Math.max(0, offsets)),
    holds: (held: number) => partitions.set(held),
    left: (partition: number) => lag.remove(String(partition)),
    failed: () => failures.inc(),
  };
}
