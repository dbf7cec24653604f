// Random but seeded histories of a small cluster, rich in everything that a status or a plan has to show.
import fc from 'fast-check';

const node = fc.constantFrom(...'abcdefgh');
const zone = fc.constantFrom('x', 'y', 'z');
const workload = fc.constantFrom('db', 'web', 'ip', 'job', 'agent');
const small = (max) => fc.integer({ min: 1, max });
const typed = (type, data) => fc.record(data).map((fields) => ({ type, data: { ...fields } }));

const KINDS = {
  db: { stateful: true, primaries: 1, primaryResources: { cpu: 1 } },
  web: { scores: [{ match: { zone: 'x' }, weight: 1 }], stickiness: 0, priority: 1 },
  ip: { replicas: 1, overlap: false, require: [{ with: 'db', role: 'primary' }] },
  job: { once: true, giveUpAfter: '2m', require: [{ apart: 'web' }] },
  agent: { replicas: 'all' },
};

const joins = fc.tuple(node, zone, small(8)).map(([node, zone, cpu]) => ({
  type: 'node.joined',
  data: { node, zone, capacity: { cpu } },
}));
const deploys = fc.tuple(workload, small(4), small(3), small(2)).map(([workload, replicas, cpu, revision]) => ({
  type: 'deploy.requested',
  data: { workload, replicas, resources: { cpu }, revision, ...KINDS[workload] },
}));
const deleteData = fc.constant(true);

export const anyEvent = fc.oneof(
  { arbitrary: joins, weight: 3 },
  { arbitrary: deploys, weight: 4 },
  ...['node.recovered', 'node.cordoned', 'node.uncordoned', 'drain.requested'].map((type) => typed(type, { node })),
  typed('node.failed', { node, fenced: fc.boolean() }),
  typed('node.removed', { node, deleteData }),
  typed('zone.lost', { zone }),
  typed('zone.restored', { zone }),
  typed('undeploy.requested', { workload, deleteData }),
  typed('replica.observed', { workload, node }),
  typed('replica.failed', { workload, node }),
  typed('promotion.scored', { workload, node, score: small(3) }),
  typed('policy.changed', { spares: fc.nat(1), provision: fc.boolean(), overcommit: fc.record({ cpu: small(2) }) }),
);

const START = Date.UTC(2030, 0);

export const whole = (events, prefix, subject = 'default') =>
  events.map((event, i) => ({ specversion: '1.0', id: `${prefix}${i}`, source: 'test', subject, ...event }));

/** Whole events, 100 s apart. */
export const anyHistory = fc
  .tuple(fc.array(joins, { minLength: 5 }), fc.array(anyEvent, { minLength: 15, maxLength: 40 }))
  .map((parts) => parts.flat().map((event, i) => ({ ...event, time: new Date(START + i * 100_000).toISOString() })))
  .map((events) => whole(events, 'h'));

export const seeded = (numRuns) => ({
  seed: Number(process.env.SEED ?? 1),
  numRuns: Number(process.env.RUNS ?? numRuns),
});
