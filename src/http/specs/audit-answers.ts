// What the auditor's endpoints answer, for the description. A history's items have more fields than are named here.
import * as z from 'zod';
import { KINDS } from '../../audit/history/subject.ts';

const stamp = { position: z.int(), time: z.string() };

const item = z.looseObject({
  ...stamp,
  kind: z.enum(['event', 'command', 'notice', 'rejection']),
  summary: z.string(),
  details: z.array(z.string()),
  type: z.string().optional().describe('Of the event, the command or the notice.'),
  data: z.looseObject({}).optional().describe('As in the message of that type.'),
  id: z.string().optional(),
  source: z.string().optional().describe('What the sender of an event calls itself.'),
  actor: z.string().optional().describe("The name of the sender's token."),
  causes: z.array(z.int()).optional().describe('The positions of the events at the root of a command.'),
  state: z.enum(['open', 'succeeded', 'failed', 'void']).optional().describe('Of a command.'),
  closed: z.looseObject(stamp).optional().describe('When a command was answered, or became void.'),
});

export const history = z.object({
  cluster: z.string(),
  subject: z.object({ kind: z.enum(KINDS), name: z.string() }).optional(),
  position: z.int().describe('It tells what was known at this position.'),
  items: z.array(item).describe('Oldest first.'),
  causes: z.array(item).describe('The events at the root of these commands that are not among the items.'),
  before: z.int().optional().describe('There is more: ask again with this as `before`.'),
});

export const comparison = z.object({
  heads: z.array(z.object({ cluster: z.string(), position: z.int(), hash: z.string() })),
  rows: z.int().describe('How many rows the ledger gives up to those heads.'),
  differences: z.array(z.string()).describe('The first few, each with its table and key.'),
});
