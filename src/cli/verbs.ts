import type { Command } from 'commander';

interface Verb {
  name: string;
  group: string;
  summary: string;
  /** The verb's module declares its arguments, its options and its action. */
  load?: () => Promise<{ declare(command: Command): void }>;
}

export const VERBS: Verb[] = [
  {
    name: 'serve',
    group: 'Run:',
    summary: 'Run the worker, the projector, the HTTP API and the web page in one process.',
    load: () => import('./serve.ts'),
  },
  {
    name: 'worker',
    group: 'Run:',
    summary: 'Run the worker and the relay on Kafka.',
    load: () => import('./worker.ts'),
  },
  {
    name: 'projector',
    group: 'Run:',
    summary: 'Keep Postgres in step with the ledger.',
    load: () => import('./projector.ts'),
  },
  {
    name: 'migrate',
    group: 'Run:',
    summary: 'Prepare the Kafka topics and the Postgres schema.',
    load: () => import('./migrate.ts'),
  },
  {
    name: 'exec',
    group: 'Run:',
    summary: 'Run a program for each command, and acknowledge it.',
    load: () => import('./exec.ts'),
  },
  {
    name: 'publish',
    group: 'Change:',
    summary: 'Send the events in files, and report which were accepted.',
    load: () => import('./publish.ts'),
  },
  {
    name: 'send',
    group: 'Change:',
    summary: 'Send one event, typed on the command line.',
    load: () => import('./send.ts'),
  },
  {
    name: 'import',
    group: 'Change:',
    summary: 'Print a Ganeti, Pacemaker or Kubernetes cluster as events.',
    load: () => import('./import.ts'),
  },
  {
    name: 'simulate',
    group: 'Try:',
    summary: 'Play a file of events offline, and show what would be decided.',
    load: () => import('./simulate.ts'),
  },
  {
    name: 'plan',
    group: 'Try:',
    summary: 'Show what events would do to the current state. Writes nothing.',
    load: () => import('./plan.ts'),
  },
  {
    name: 'capacity',
    group: 'Try:',
    summary: 'Count how many more workloads of a shape fit.',
    load: () => import('./capacity.ts'),
  },
  {
    name: 'status',
    group: 'Read:',
    summary: 'Show a cluster, problems first.',
    load: () => import('./status.ts'),
  },
  {
    name: 'explain',
    group: 'Read:',
    summary: 'Say why a replica is where it is, or why a workload waits.',
    load: () => import('./explain.ts'),
  },
  {
    name: 'history',
    group: 'Read:',
    summary: 'Show what happened, and why.',
    load: () => import('./history.ts'),
  },
  {
    name: 'sql',
    group: 'Read:',
    summary: 'Run a read-only query on the SQL views.',
    load: () => import('./sql.ts'),
  },
  {
    name: 'spec',
    group: 'Read:',
    summary: 'Print the OpenAPI, AsyncAPI or JSON Schema description.',
    load: () => import('./spec.ts'),
  },
  {
    name: 'verify',
    group: 'Audit and recover:',
    summary: 'Check the ledger. Exits 0 only if it is sound.',
    load: () => import('./verify.ts'),
  },
  {
    name: 'replay',
    group: 'Audit and recover:',
    summary: 'Decide the same events again, and show what would differ.',
    load: () => import('./replay.ts'),
  },
  {
    name: 'export',
    group: 'Audit and recover:',
    summary: 'Print the ledger.',
    load: () => import('./export.ts'),
  },
  {
    name: 'restore',
    group: 'Audit and recover:',
    summary: 'Load an exported ledger into an empty one.',
    load: () => import('./restore.ts'),
  },
  {
    name: 'rebuild',
    group: 'Audit and recover:',
    summary: 'Make the SQL projection again from the ledger.',
    load: () => import('./rebuild.ts'),
  },
];
