import * as z from 'zod';
import { DEFAULT_LIMIT, statusOf } from '../../audit/status/status.ts';
import { commandQuery, whole } from '../../contract/api/commands.ts';
import { head, status } from '../../contract/api/status.ts';
import { at, route } from '../route.ts';

export const clusterRoutes = [
  route({
    method: 'GET',
    path: '/v1/clusters',
    scope: ['read', 'execute'],
    summary: 'Every cluster, with the last entry of its ledger.',
    returns: z.array(head),
    answer: (_, { model }) => model.heads(),
  }),
  route({
    method: 'GET',
    path: '/v1/clusters/:cluster/commands',
    scope: ['read', 'execute'],
    summary: 'Commands as CloudEvents, in the order of their sequence.',
    query: commandQuery,
    answer: ({ cluster, query, signal }, { model }) => model.commands(cluster, query, signal),
  }),
  route({
    method: 'GET',
    path: '/v1/clusters/:cluster/status',
    scope: 'read',
    summary: 'A cluster, problems first.',
    query: { at, limit: whole.default(DEFAULT_LIMIT).describe('The most nodes, workloads and problems of a kind.') },
    returns: status,
    answer({ cluster, query: { at, limit } }, { model }) {
      const now = at ? ('time' in at ? at.time : undefined) : Date.now();
      return model.read(cluster, at, (state) => statusOf(state, { now, limit }));
    },
  }),
];
