import { capacity, capacityQuestion } from '../../contract/api/capacity.ts';
import { capacityOf } from '../../simulator/capacity.ts';
import { at, route } from '../route.ts';

export const capacityRoutes = [
  route({
    method: 'POST',
    path: '/v1/clusters/:cluster/capacity',
    scope: 'read',
    summary: 'How many more workloads of a shape fit, and whether the cluster survives a loss. Writes nothing.',
    query: { at },
    body: capacityQuestion,
    returns: capacity,
    answer: ({ cluster, query, body }, { model }) =>
      model.trial(cluster, query.at, (machine) => capacityOf(machine.cluster, body)),
  }),
];
