import * as z from 'zod';
import { planOf } from '../../audit/plan.ts';
import { DEFAULT_LIMIT, nowAt, statusOf } from '../../audit/status/status.ts';
import { Cluster } from '../../cluster/cluster.ts';
import { commandQuery, whole } from '../../contract/api/commands.ts';
import { type Plan, plan } from '../../contract/api/plan.ts';
import { head, status } from '../../contract/api/status.ts';
import { InputError } from '../../contract/errors.ts';
import { inputOf, requireFew } from '../cloudevents.ts';
import { Sandbox, type Trial } from '../model/sandbox.ts';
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
      return model.read(cluster, at, (state) => statusOf(state, { now: nowAt(at), limit }));
    },
  }),
  route({
    method: 'POST',
    path: '/v1/clusters/:cluster/plan',
    scope: 'read',
    summary: 'What these CloudEvents would do. It writes nothing.',
    query: { at },
    body: z.array(z.unknown()),
    returns: plan,
    async answer({ cluster, query: { at }, body }, { model }) {
      requireFew(body);
      for (const [i, event] of body.entries()) {
        const { refusal } = inputOf(event);
        if (refusal) throw new InputError(`event ${i + 1}: ${refusal.message}`);
      }
      const trial: Trial<Plan> = (_, worker) => planOf(worker, body, nowAt(at));
      return at || (await model.has(cluster))
        ? model.trial(cluster, at, trial)
        : new Sandbox(new Cluster(cluster)).run(trial);
    },
  }),
];
