import * as z from 'zod';
import { type Command, rejectionReason } from '../commands.ts';
import { rebalancePlan } from './balance.ts';
import { head, problem } from './status.ts';

const command = z.custom<Command>().meta({ type: 'object', description: 'The `type` and `data` of a command.' });

export const plan = head.describe('It names the entry on top of which it was made.').extend({
  repeated: z.int().describe('How many of the events were accepted before, and would change nothing.'),
  rejected: z.array(z.object({ id: z.string().optional(), reason: rejectionReason, message: z.string() })),
  steps: z.array(z.object({ after: z.int().describe('Milliseconds from now, if commands take no time.'), command })),
  abandoned: z.array(z.object({ workload: z.string(), missing: z.int() })),
  rebalance: rebalancePlan.optional().describe('The gain and the cost of a rebalance, if one would be planned.'),
  problems: z.array(problem).describe('What `status` would show afterwards.'),
});

export type Plan = z.output<typeof plan>;
