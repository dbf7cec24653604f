import type { Command } from 'commander';

interface Verb {
  name: string;
  group: string;
  summary: string;
  /** The verb's module declares its arguments, its options and its action. */
  load: () => Promise<{ declare(command: Command): void }>;
}

export const VERBS: Verb[] = [
  {
    name: 'serve',
    group: 'Run:',
    summary: 'Run the worker, the projector, the HTTP API and the web page in one process.',
    load: () => import('./verbs/serve.ts'),
  },
  {
    name: 'worker',
    group: 'Run:',
    summary: 'Run the worker and the relay on Kafka.',
    load: () => import('./verbs/worker.ts'),
  },
  {
    name: 'projector',
    group: 'Run:',
    summary: 'Keep Postgres in step with the ledger.',
    load: () => import('./verbs/projector.ts'),
  },
  {
    name: 'migrate',
    group: 'Run:',
    summary: 'Prepare the Kafka topics and the Postgres schema.',
    load: () => import('./verbs/migrate.ts'),
  },
  {
    name: 'exec',
    group: 'Run:',
    summary: 'Run a program for each command, and acknowledge it.',
    load: () => import('./verbs/exec.ts'),
  },
  {
    name: 'publish',
    group: 'Change:',
    summary: 'Send the events in files, and report which were accepted.',
    load: () => import('./verbs/publish.ts'),
  },
  {
    name: 'send',
    group: 'Change:',
    summary: 'Send one event, typed on the command line.',
    load: () => import('./verbs/send.ts'),
  },
  {
    name: 'import',
    group: 'Change:',
    summary: 'Print a Ganeti, Pacemaker or Kubernetes cluster as events.',
    load: () => import('./verbs/import.ts'),
  },
  {
    name: 'simulate',
    group: 'Try:',
    summary: 'Play a file of events offline, and show what would be decided.',
    load: () => import('./verbs/simulate.ts'),
  },
  {
    name: 'plan',
    group: 'Try:',
    summary: 'Show what events would do to the current state. Writes nothing.',
    load: () => import('./verbs/plan.ts'),
  },
  {
    name: 'capacity',
    group: 'Try:',
    summary: 'Count how many more workloads of a shape fit.',
    load: () => import('./verbs/capacity.ts'),
  },
  {
    name: 'status',
    group: 'Read:',
    summary: 'Show a cluster, problems first.',
    load: () => import('./verbs/status.ts'),
  },
  {
    name: 'explain',
    group: 'Read:',
    summary: 'Say why a replica is where it is, or why a workload waits.',
    load: () => import('./verbs/explain.ts'),
  },
  {
    name: 'history',
    group: 'Read:',
    summary: 'Show what happened, and why.',
    load: () => import('./verbs/history.ts'),
  },
  {
    name: 'sql',
    group: 'Read:',
    summary: 'Run a read-only query on the SQL views.',
    load: () => import('./verbs/sql.ts'),
  },
  {
    name: 'spec',
    group: 'Read:',
    summary: 'Print the OpenAPI, AsyncAPI or JSON Schema description.',
    load: () => import('./verbs/spec.ts'),
  },
  {
    name: 'verify',
    group: 'Audit and recover:',
    summary: 'Check the ledger. Exits 0 only if it is sound.',
    load: () => import('./verbs/verify.ts'),
  },
  {
    name: 'replay',
    group: 'Audit and recover:',
    summary: 'Decide the same events again, and show what would differ.',
    load: () => import('./verbs/replay.ts'),
  },
  {
    name: 'export',
    group: 'Audit and recover:',
    summary: 'Print the ledger.',
    load: () => import('./verbs/export.ts'),
  },
  {
    name: 'restore',
    group: 'Audit and recover:',
    summary: 'Load an exported ledger into an empty one.',
    load: () => import('./verbs/restore.ts'),
  },
  {
    name: 'rebuild',
    group: 'Audit and recover:',
    summary: 'Make the SQL projection again from the ledger.',
    load: () => import('./verbs/rebuild.ts'),
  },
];
