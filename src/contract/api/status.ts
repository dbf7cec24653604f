import * as z from 'zod';
import { imbalance, rebalanceUnderWay } from './balance.ts';

const resources = z.record(z.string(), z.number());

export const head = z.object({ cluster: z.string(), position: z.int(), time: z.string(), hash: z.string() });

/** The gravest first. */
export const PROBLEM_KINDS = [
  'fault',
  'frozen',
  'zone-lost',
  'node-down',
  'no-primary',
  'waiting',
  'blocked',
  'overdue',
  'deficit',
  'overfilled',
  'reserve-breach',
] as const;

const remedy = z.object({
  when: z.string().describe('What must be true first, or what it is for.'),
  run: z.string().describe('A command line, quoted for a POSIX shell.'),
});

export const problem = z.object({
  kind: z.enum(PROBLEM_KINDS),
  message: z.string(),
  workload: z.string().optional(),
  node: z.string().optional(),
  zone: z.string().optional(),
  command: z.string().optional(),
  since: z.string().optional(),
  count: z.int().optional().describe('Of the replicas that it concerns.'),
  resources: resources.optional().describe('For a deficit, the size of each replica; for a node, what it lacks.'),
  remedies: z.array(remedy),
});

const zone = z.object({
  zone: z.string(),
  lost: z.boolean(),
  nodes: z.int(),
  down: z.int(),
  capacity: resources.describe('Of the nodes that are up, after overcommit.'),
  used: resources.describe('On the nodes that are up.'),
});

const node = z.object({
  node: z.string(),
  zone: z.string(),
  state: z.enum(['up', 'cordoned', 'draining', 'drained', 'down', 'fenced']),
  replicas: z.int(),
  capacity: resources.describe('After overcommit.'),
  used: resources,
});

const workload = z.object({
  workload: z.string(),
  replicas: z.union([z.int(), z.literal('all')]).describe('As deployed; 0 once it is undeployed.'),
  ready: z.int(),
  placements: z.array(
    z.object({
      replica: z.string(),
      node: z.string(),
      role: z.string(),
      state: z.string(),
      down: z.boolean().describe('Its node is.'),
    }),
  ),
});

export const status = head.extend({
  totals: z.object({
    problems: z.int(),
    nodes: z.int(),
    workloads: z.int(),
    replicas: z.int(),
    openCommands: z.int(),
  }),
  problems: z.array(problem),
  imbalance,
  rebalance: rebalanceUnderWay.optional(),
  zones: z.array(zone),
  nodes: z.array(node),
  workloads: z.array(workload),
  omitted: z
    .object({ problems: z.partialRecord(z.enum(PROBLEM_KINDS), z.int()), nodes: z.int(), workloads: z.int() })
    .describe('What `limit` left out of the lists.'),
});

export type Status = z.output<typeof status>;
export type Problem = z.output<typeof problem>;
export type Remedy = z.output<typeof remedy>;
export type ClusterHead = z.output<typeof head>;
