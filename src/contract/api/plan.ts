import * as z from 'zod';
import { COMMANDS, NOTICES } from '../commands.ts';
import { receipt } from './receipt.ts';
import { head } from './status.ts';

const after = z.int().describe("Milliseconds after the plan's start, if every command takes no time and succeeds.");

export const plan = head.describe('The entry on top of which it was made.').extend({
  events: z.array(receipt).describe('What would become of each event.'),
  commands: z.array(z.object({ after, type: z.enum(COMMANDS.map(({ type }) => type)), data: z.looseObject({}) })),
  notices: z.array(z.object({ after, type: z.enum(NOTICES.map(({ type }) => type)), data: z.looseObject({}) })),
});

export type Plan = z.output<typeof plan>;
