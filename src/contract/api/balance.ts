import * as z from 'zod';
import type { Imbalance, RebalancePlan } from '../rebalance.ts';

export const imbalance = z.object({
  score: z.number().describe('The sum of `used`, `reserved` and `idle`. A rebalance lowers it.'),
  used: z
    .record(z.string(), z.number())
    .describe("For each resource, the standard deviation of the nodes' used shares."),
  reserved: z.number().describe('The standard deviation of the shares reserved for failover.'),
  idle: z.number().describe('A quarter of the sum of those shares.'),
  overfilled: z.int().describe('Nodes that hold more than their capacity.'),
  breaches: z.int().describe('Nodes that could not take over from some other.'),
}) satisfies z.ZodType<Imbalance>;

export const rebalancePlan = z.object({
  before: imbalance,
  after: imbalance,
  relocations: z.int().describe('Replicas that go to another node.'),
  handOvers: z.int(),
  disk: z.number().describe('Bytes to copy.'),
  cutShort: z.boolean().describe('A larger budget might have gained more.'),
}) satisfies z.ZodType<RebalancePlan>;

export const rebalanceUnderWay = z.object({
  position: z.int().describe('Of its request.'),
  plan: rebalancePlan.optional().describe('None while it is being searched for.'),
  steps: z.int().describe('Those that have not begun.'),
});
