// Asks for nodes when replicas, or replacements, find no room.
import type { Cluster } from '../../cluster/cluster.ts';
import { plus } from '../../cluster/size.ts';
import type { Case } from '../case.ts';
import type { Draft } from '../draft.ts';
import { mayRetry } from '../needs/backoff.ts';
import type { Stranded } from './hindrances.ts';

/** One command must fit in a decision; a larger deficit takes several. */
const MOST_NODES = 10_000;

function unusedIndexes({ nodes, orders }: Cluster, count: number): number[] {
  const used = new Set([...[...nodes.values()].map((node) => node.facts.index), ...orders.map((order) => order.index)]);
  const indexes = [];
  for (let index = 0; indexes.length < count; index++) if (!used.has(index)) indexes.push(index);
  return indexes;
}

export function provision(subject: Case, stranded: Stranded[], draft: Draft) {
  const { workload, spec, survey, context } = subject;
  const { cluster } = context;
  if (!cluster.policy.provision || subject.frozen || spec.replicas === 'all') return;
  const missing = workload.waiting?.reason === 'no-room' ? survey.placeable.length - workload.holds.length : 0;
  const replacements =
    workload.blocked?.reason === 'no-room' ? stranded.filter(({ request }) => request && !request.terms.node) : [];
  const ordered = cluster.orders.filter((order) => order.workload === workload.name).length;
  const count = Math.min(missing + replacements.length - ordered, MOST_NODES);
  if (count <= 0 || !mayRetry(subject, workload.provisionRetry)) return;
  const motives = replacements.flatMap(({ copy }) => survey.departureOf(copy)?.motive ?? []);
  const isUpgrade = missing === 0 && motives.every(({ reason }) => reason === 'node-upgrade');
  const causes = [
    ...(missing > 0 ? survey.placeable.slice(0, 1).map((need) => need.motive) : []),
    ...motives.slice(0, 8),
  ].flatMap((motive) => motive.causes);
  draft.issue({
    type: 'provision',
    data: {
      reason: isUpgrade ? 'node-upgrade' : 'deficit',
      workload: workload.name,
      count,
      resources: subject.reserves
        ? cluster.resources.plainOf(plus(workload.size.grains, workload.primarySize.grains))
        : spec.resources,
      indexes: unusedIndexes(cluster, count),
      require: spec.require,
      exclusive: spec.exclusive,
    },
    causes: [...new Set(causes)],
  });
}
