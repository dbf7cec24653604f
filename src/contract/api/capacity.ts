import * as z from 'zod';
import { fields, name } from '../fields.ts';
import { workloadSpec } from '../workload.ts';

/** With no limit, counting stops here. */
export const MOST_WORKLOADS = 100_000;

const resources = z.record(z.string(), z.number());

/** A workload that need not have a name. */
export const shape = z.preprocess(
  (given) =>
    typeof given === 'object' && given !== null && !Array.isArray(given) ? { workload: 'shape', ...given } : given,
  workloadSpec,
);

export const capacityQuestion = fields({
  shape: shape.optional().describe('A workload. It may be left out with `without`.'),
  shrinkTo: shape.optional().describe('Once no more fit, shrink the limiting resource as far as this and go on.'),
  limit: z.int().min(1).max(MOST_WORKLOADS).optional().describe('Stop at this many, all tiers together.'),
  without: z
    .array(z.union([fields({ node: name }), fields({ zone: name })]))
    .default([])
    .describe('First let these fail, and repair what can be.'),
  placements: z.boolean().default(false).describe('List the nodes of each workload that fits.'),
});

const loss = z.object({
  nodes: z.array(z.string()),
  survives: z.boolean().describe('Every workload ends with its data, and the replicas and primaries that it had.'),
  harmed: z.array(
    z.object({
      workload: z.string(),
      replicas: z.int().describe('How many fewer are ready.'),
      primaries: z.int().describe('How many fewer there are.'),
      dataLost: z.boolean(),
      reason: z.string().optional().describe('Why they are not replaced.'),
    }),
  ),
});

export const capacity = z.object({
  fits: z.int(),
  tiers: z.array(z.object({ resources, primaryResources: resources, count: z.int() })),
  stoppedBy: z.enum(['limit', 'no-room', 'held', 'dependency']).optional(),
  refusals: z.record(z.string(), z.int()).describe('How many nodes refused the next replica, by their first cause.'),
  nodes: z.array(z.object({ node: z.string(), cause: z.string() })).describe('The same, node by node.'),
  placements: z.array(z.array(z.string())).optional().describe('In the order of the tiers, primaries first.'),
  loss: loss.optional(),
});

export type CapacityQuestion = z.output<typeof capacityQuestion>;
export type Capacity = z.output<typeof capacity>;
export type Loss = z.output<typeof loss>;
