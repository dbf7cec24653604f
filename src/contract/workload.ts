import * as z from 'zod';
import { duration } from './duration.ts';
import { count, fields, flag, labels, name, quote, refuse, score, text } from './fields.ts';
import { LIMITS } from './limits.ts';
import { demand } from './quantity.ts';
import { preferredRules, requiredRules, scoredRules } from './rules.ts';

const replicas = z.union([count, z.literal('all')], {
  error: ({ input }) => `must be a whole number from 0 to ${LIMITS.replicas}, or "all", but is ${quote(input)}`,
});

const payload = z
  .unknown()
  .refine(
    (value) => Buffer.byteLength(JSON.stringify(value) ?? '') <= LIMITS.payloadBytes,
    `must be at most ${LIMITS.payloadBytes} bytes of JSON`,
  );

const given = fields({
  workload: name,
  replicas: replicas.optional().describe('A count (1), or "all": one on every node that its rules allow.'),
  resources: demand.prefault({}).describe('What each replica takes.'),
  revision: z.union([text, z.number()]).optional().describe('Opaque. A new one rolls out, standbys first.'),
  payload: payload.optional().describe('Opaque, and handed to the executor. It is kept for ever: no secrets.'),
  owner: name.optional().describe('The tenant; by default the workload itself.'),
  labels: labels.default({}).describe("For other workloads' rules."),
  priority: score.default(0).describe('Higher is placed first, and may preempt.'),
  stateful: flag.describe('Its replicas hold data: they are replaced and retired, never moved.'),
  overlap: z.boolean().default(true).describe('If false, a replica never runs in two places, even briefly.'),
  primaries: count.default(0).describe('How many replicas hold the primary role.'),
  primaryResources: demand.prefault({}).describe('What a replica takes in addition while it is primary.'),
  groups: count.min(1).default(1).describe('Equal groups, numbered from 0.'),
  exclusive: flag.describe("Its nodes hold no other owner's replicas."),
  atomic: flag.describe('Add all the missing replicas or none.'),
  once: flag.describe('A task: a completed replica is not replaced.'),
  giveUpAfter: duration.nullable().default(null).describe('Replicas that have waited this long are given up.'),
  maxPerNode: count.min(1).nullish().describe('1 if stateful, "all" or with primaries; else no limit (null).'),
  spread: z.array(name).max(8).default(['node', 'zone']).describe('Labels to spread over.'),
  require: requiredRules.describe('Rules that no placement may break.'),
  prefer: preferredRules.describe('Rules in order of importance.'),
  scores: scoredRules.describe('Rules with a weight, summed.'),
  stickiness: score.min(0).nullable().default(null).describe('The score gain that a move must exceed; null: never.'),
  after: z.array(name).max(LIMITS.rules).default([]).describe('Workloads that need a ready replica first.'),
  maxDisrupted: count.min(1).nullish().describe('Voluntary changes at once; a quarter of the replicas.'),
  frozen: flag.describe('No commands for it.'),
  ifVersion: z.int().min(0).optional().describe('Reject this deploy unless the workload has had exactly this many.'),
});

export const quarterOf = (total: number) => Math.max(1, Math.floor(total / 4));

/** The whole desired state of one workload, with every default filled in. The result is valid input again. */
export const workloadSpec = given.transform((spec, context) => {
  const { replicas = 1, stateful, groups, primaries } = spec;
  if (stateful && !spec.replicas) {
    return refuse(context, 'a stateful workload must give it, and not 0; undeploy it to delete its data', 'replicas');
  }
  if (replicas === 'all' ? groups > 1 : replicas % groups !== 0) {
    return refuse(context, `${quote(replicas)} replicas do not divide into ${groups} equal groups`, 'groups');
  }
  if (stateful && spec.once)
    return refuse(context, 'a task cannot be stateful: completing would drop its data', 'once');
  if (replicas === 'all' && (spec.once || spec.giveUpAfter)) {
    return refuse(context, 'needs a count of replicas, not "all"', spec.once ? 'once' : 'giveUpAfter');
  }
  const onePerNode = stateful || replicas === 'all' || primaries > 0;
  return Object.assign(spec, {
    replicas,
    owner: spec.owner ?? spec.workload,
    maxPerNode: spec.maxPerNode === undefined && onePerNode ? 1 : (spec.maxPerNode ?? null),
    // The size of an "all" workload follows the cluster, and so does its quarter.
    maxDisrupted: spec.maxDisrupted ?? (replicas === 'all' ? null : quarterOf(replicas)),
  });
});

type Filled = 'replicas' | 'owner' | 'maxPerNode' | 'maxDisrupted';
export type WorkloadSpec = Omit<z.output<typeof given>, Filled> & {
  replicas: number | 'all';
  owner: string;
  maxPerNode: number | null;
  maxDisrupted: number | null;
};
