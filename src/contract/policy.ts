import * as z from 'zod';
import { duration } from './duration.ts';
import { count, fields, name } from './fields.ts';
import { demand } from './quantity.ts';

const shape = {
  statelessGrace: duration.describe("The wait between a node's failure and moving its stateless replicas."),
  statefulGrace: duration.describe("The wait between a node's failure and replacing its stateful replicas."),
  settle: duration.describe('The uptime after which a node is trusted with moves that could wait.'),
  zoneLoss: z.enum(['tiered', 'fill', 'pinned']).describe('What the surviving zones take while one is lost.'),
  ceiling: z.number().min(0).max(1).describe('Under "tiered", the fill that further replicas may bring a zone to.'),
  firstFit: z
    .number()
    .min(0)
    .max(1)
    .describe('Above 0, low-numbered nodes are filled further than high-numbered ones, by about this share.'),
  spares: count.describe('How many nodes stay empty for repairs.'),
  failoverReserve: z
    .boolean()
    .describe("Whether each node leaves room for the promotions that any one other node's failure would bring."),
  overcommit: z
    .record(name, z.number().positive().max(1000))
    .describe("Multiplies the nodes' capacity in the named resources."),
  minResources: demand.describe('A node is refused if its overhead would leave a replica less than this.'),
  maxFailures: z.int().min(1).max(100).describe('After so many failures on a node, a workload shuns it.'),
  failureWindow: duration.describe('How long a failure counts.'),
  maxMoves: count.describe("The cluster's cap on concurrent voluntary changes."),
  overdueAfter: duration.describe('The age at which an open command counts as a problem.'),
  provision: z.boolean().describe('Whether a deficit leads to `provision` commands.'),
  frozen: z.boolean().describe('Stops all commands, while events are still taken.'),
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
