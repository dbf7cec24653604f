import * as z from 'zod';
import { rejectionReason } from '../commands.ts';

const about = { cluster: z.string(), id: z.string().optional(), source: z.string().optional() };
const position = z.int().describe('Of the ledger entry that records it.');

/** What became of one event. */
export const receipt = z.discriminatedUnion('status', [
  z.object({ status: z.literal('accepted'), ...about, position }),
  z.object({ status: z.literal('repeated').describe('It was accepted before, and changed nothing now.'), ...about }),
  z.object({ status: z.literal('rejected'), ...about, position, reason: rejectionReason, message: z.string() }),
]);

export type Receipt = z.output<typeof receipt>;
