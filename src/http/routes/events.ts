import * as z from 'zod';
import { receipt } from '../../contract/api/receipt.ts';
import { requireScope } from '../access.ts';
import { eventsOf, inputOf } from '../cloudevents.ts';
import { route } from '../route.ts';

function isAnswer(event: unknown): boolean {
  const type = typeof event === 'object' && event !== null && 'type' in event ? event.type : undefined;
  return type === 'command.succeeded' || type === 'command.failed';
}

export const eventRoutes = [
  route({
    method: 'POST',
    path: '/v1/events',
    scope: ['publish', 'execute'],
    summary: 'Publish one event, structured or binary, or a batch. It answers once they are durable.',
    returns: z.union([receipt, z.array(receipt)]),
    async answer({ request, reply, caller }, { submit }) {
      const { events, isBatch } = eventsOf(request);
      if (events.some(isAnswer)) requireScope(caller, ['execute'], 'answering a command');
      if (!events.every(isAnswer)) requireScope(caller, ['publish'], 'an event other than an answer');
      const sent = { origin: { via: 'http' as const }, actor: caller.actor };
      const receipts = events.length === 0 ? [] : await submit(events.map((event) => ({ ...inputOf(event), ...sent })));
      if (isBatch) return receipts;
      if (receipts[0]?.status === 'rejected') reply.code(422);
      return receipts[0];
    },
  }),
];
