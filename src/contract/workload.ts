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
  replicas: replicas.optional().describe('How many to run; 1 if left out. "all" puts one on each eligible node.'),
  resources: demand.prefault({}).describe('The size of one replica.'),
  revision: z
    .union([text, z.number()])
    .optional()
    .describe('Any version mark. Changing it updates the replicas, and primaries last.'),
  payload: payload
    .optional()
    .describe('Any JSON, passed on in commands. The ledger never forgets it, so put no secret here.'),
  owner: name.optional().describe('Whose it is, for `exclusive`. The default is its own name.'),
  labels: labels.default({}).describe('What `with` and `apart` can select it by.'),
  priority: score
    .default(0)
    .describe('A larger number goes ahead in the queue, and can displace stateless replicas of a smaller.'),
  stateful: flag.describe('Set it if replicas keep data. One then leaves only after a new one has caught up.'),
  overlap: z.boolean().default(true).describe('Set it to false if two live instances of one replica would do harm.'),
  primaries: count.default(0).describe('The number of replicas to promote.'),
  primaryResources: demand.prefault({}).describe('The extra size of a promoted replica.'),
  groups: count.min(1).default(1).describe('Divides the replicas into this many sets of one size.'),
  exclusive: flag.describe('Keeps other owners off the nodes that it uses.'),
  atomic: flag.describe('New replicas start only when there is room for every one of them.'),
  once: flag.describe('Makes it a task, whose replicas run to completion.'),
  giveUpAfter: duration.nullable().default(null).describe('The longest that a replica waits for a node.'),
  maxPerNode: count
    .min(1)
    .nullish()
    .describe('The most replicas on one node. Stateful, "all" and promotable workloads get 1, and others null: any.'),
  spread: z
    .array(name)
    .max(8)
    .default(['node', 'zone'])
    .describe('The labels over whose values replicas are dealt evenly.'),
  require: requiredRules.describe('Hard rules.'),
  prefer: preferredRules.describe('Soft rules; an earlier one outweighs all later ones.'),
  scores: scoredRules.describe('Soft rules whose weights add up.'),
  stickiness: score
    .min(0)
    .nullable()
    .default(null)
    .describe('By how much a better score must win to move a running replica or a role. With null, none does.'),
  after: z
    .array(name)
    .max(LIMITS.rules)
    .default([])
    .describe('It starts only once each of these workloads is serving.'),
  maxDisrupted: count
    .min(1)
    .nullish()
    .describe('The most replicas in a voluntary change together. The default is a quarter, and at least 1.'),
  frozen: flag.describe('Leaves its replicas exactly as they are.'),
  ifVersion: z
    .int()
    .min(0)
    .optional()
    .describe('The number of earlier deploys that the sender expects. Any other number is a rejection.'),
});

export const quarterOf = (total: number) => Math.max(1, Math.floor(total / 4));

/** A workload's definition, with every default filled in. The result is valid input again. */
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
