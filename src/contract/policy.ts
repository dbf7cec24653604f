import * as z from 'zod';
import { duration } from './duration.ts';
import { count, fields, name } from './fields.ts';
import { demand } from './quantity.ts';

const shape = {
  statelessGrace: duration.describe('How long a failed node may come back before its stateless replicas move.'),
  statefulGrace: duration.describe('The same, before its stateful replicas are replaced.'),
  settle: duration.describe('How long a node must be up before optional moves go to it.'),
  zoneLoss: z.enum(['tiered', 'fill', 'pinned']).describe('What the surviving zones take while one is lost.'),
  ceiling: z.number().min(0).max(1).describe('Under "tiered", the fill that further replicas may bring a zone to.'),
  firstFit: z.number().min(0).max(1).describe("The wanted gap in fill between a zone's first and last node."),
  spares: count.describe('Nodes kept for replacing failures.'),
  failoverReserve: z.boolean().describe('Keep room to promote standbys (N+1).'),
  overcommit: z.record(name, z.number().positive().max(1000)).describe('A factor on capacity, by resource.'),
  minResources: demand.describe("The least a replica may really get, after the node's overhead."),
  maxFailures: z.int().min(1).max(100).describe('Failures of one workload on one node before it avoids that node.'),
  failureWindow: duration.describe('How long a failure counts.'),
  maxMoves: count.describe('Voluntary changes under way at once in the cluster.'),
  overdueAfter: duration.describe('When an unanswered command is shown as overdue.'),
  provision: z.boolean().describe('Ask for nodes when short.'),
  frozen: z.boolean().describe('No commands at all.'),
};

export const policyChange = fields(shape).partial();

export type Policy = z.output<z.ZodObject<typeof shape>>;

/** A cluster's first entry records these, so changing one here changes no history. */
export const DEFAULT_POLICY: Policy = {
  statelessGrace: '0s',
  statefulGrace: '5m',
  settle: '5m',
  zoneLoss: 'tiered',
  ceiling: 0.85,
  firstFit: 0,
  spares: 0,
  failoverReserve: true,
  overcommit: {},
  minResources: {},
  maxFailures: 3,
  failureWindow: '1h',
  maxMoves: 64,
  overdueAfter: '10m',
  provision: false,
  frozen: false,
};
