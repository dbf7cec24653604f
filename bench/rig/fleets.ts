// The clusters that are measured, as events in the form `[type, data]`.
import { many } from './figures.ts';

export const REPLICAS = 30;

export const joins = (nodes) =>
  many(nodes, (i) => ['node.joined', { node: `n${i}`, zone: `z${i % 3}`, capacity: { cpu: 128, memory: '512Gi' } }]);

/** With the default spread over nodes and zones. */
export const deploy = (workload, more = {}) => [
  'deploy.requested',
  { workload, replicas: REPLICAS, resources: { cpu: 1, memory: '2Gi' }, ...more },
];

export const deploys = (workloads) => many(workloads, (i) => deploy(`w${i}`));

/** Thirty replicas arrive for each node. */
export const filling = (nodes) => [...joins(nodes), ...deploys(nodes)];

/** 4,000 replicas for ever: workloads are replaced by new ones, and nodes fail and recover. */
export function* churning() {
  yield* joins(300);
  for (let i = 0; ; i++) {
    if (i >= 100) yield ['undeploy.requested', { workload: `w${i - 100}` }];
    yield deploy(`w${i}`, { replicas: 40 });
    if (i % 5 === 0) yield [i % 10 ? 'node.recovered' : 'node.failed', { node: `n${(Math.floor(i / 10) * 7) % 300}` }];
  }
}

let made = 0;

export function cloudEvent([type, data, subject = 'default']) {
  return { specversion: '1.0', id: `event-${made++}`, source: 'bench', subject, type, data };
}
