import * as z from 'zod';

const candidate = z.object({
  node: z.string(),
  zone: z.string(),
  spread: z.record(z.string(), z.int()).optional().describe("The workload's other replicas in each of its domains."),
  gaveUp: z.array(z.int()).optional().describe('Positions in `prefer` of the rules that do not hold there.'),
  score: z.number().optional(),
  fill: z.number(),
  behindOn: z.string().optional().describe('The first criterion on which the best node beats it.'),
});

const options = z.object({
  question: z.string().describe('What was asked of each node.'),
  nodes: z.int(),
  fit: z.int().describe('How many nodes could take it.'),
  causes: z.record(z.string(), z.int()).describe('Every other node, once, under its first cause.'),
  candidates: z.array(candidate).describe('The best first, up to the limit.'),
  refusals: z.array(z.object({ node: z.string(), cause: z.string(), detail: z.string() })),
  nearest: z.array(z.string()).describe('If no node fits: single changes that would let one.'),
});

const replica = z.object({
  replica: z.string(),
  index: z.int(),
  node: z.string(),
  state: z.string(),
  role: z.string(),
  placed: z
    .object({ position: z.int(), sequence: z.int().optional(), reason: z.string() })
    .describe('The entry that put it there. An adopted replica has no sequence.'),
  outlook: z.string().describe('Why it stays, or what is to become of it.'),
});

export const explanation = z.object({
  cluster: z.string(),
  position: z.int(),
  time: z.string(),
  workload: z.string(),
  replica: z.string().optional().describe('Set if one replica was asked about.'),
  verdict: z.array(z.string()),
  wanted: z.int(),
  ready: z.int(),
  replicas: z.array(replica),
  omittedReplicas: z.int(),
  options: options.optional(),
});

export type Explanation = z.output<typeof explanation>;
export type Options = z.output<typeof options>;
