import * as z from 'zod';
import { DEFAULT_LIMIT, explain } from '../../audit/explain/explain.ts';
import { whole } from '../../contract/api/commands.ts';
import { explanation } from '../../contract/api/explanation.ts';
import { at, route } from '../route.ts';

export const explainRoutes = [
  route({
    method: 'GET',
    path: '/v1/clusters/:cluster/explain',
    scope: 'read',
    summary: 'Why a replica is where it is, or why a workload waits.',
    query: {
      name: z.string().describe("A workload, a replica's id, or a workload and an index as in `web/0`."),
      at,
      limit: whole.default(DEFAULT_LIMIT).describe('The most replicas, candidates and refusals to list.'),
      before: whole.optional().describe('Decide on from `at` until the command with this sequence is next.'),
    },
    returns: explanation,
    answer: ({ cluster, query }, { model }) =>
      model.trial(cluster, query.at, ({ allocator }) => explain(allocator, query)),
  }),
];
