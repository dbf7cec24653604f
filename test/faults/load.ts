// A seeded stream of events for a few clusters that always have room, and an unreliable executor's answers.

export function randomFrom(seed) {
  let state = Math.imul(seed, 0x9e3779b9) || 1;
  const next = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  const below = (limit) => Math.floor(next() * limit);
  return { next, below, chance: (p) => next() < p, pick: (items) => items[below(items.length)] };
}

const NODES = ['n0', 'n1', 'n2', 'n3', 'n4', 'n5'];
const POLICY = { statelessGrace: '1s', statefulGrace: '3s', settle: '1s', failureWindow: '5s' };

export class Load {
  constructor(random, clusters) {
    this.random = random;
    this.clusters = clusters;
    this.count = 0;
    this.recent = [];
  }

  event(subject, type, data) {
    return { specversion: '1.0', id: `e${++this.count}`, source: 'load', subject, type, data };
  }

  opening() {
    const capacity = { cpu: 64 };
    return this.clusters.flatMap((cluster) => [
      this.event(cluster, 'policy.changed', POLICY),
      ...NODES.map((node, i) => this.event(cluster, 'node.joined', { node, zone: `z${i % 3}`, capacity })),
    ]);
  }

  /** Some are repeats, some impossible and some malformed. */
  next() {
    const { pick, below, chance } = this.random;
    if (this.recent.length > 0 && chance(0.1)) return pick(this.recent);
    const deploy = (workload, more) => ['deploy.requested', { workload, resources: { cpu: 1 }, ...more }];
    const [type, data] = pick([
      () => deploy(`web${below(3)}`, { replicas: 1 + below(5) }),
      () => deploy(`web${below(3)}`, { replicas: 1 + below(5), revision: `r${below(3)}` }),
      () => deploy('store', { replicas: 2 + below(2), stateful: true }),
      () => deploy('db', { replicas: 2, stateful: true, primaries: 1 }),
      () => ['undeploy.requested', { workload: `web${below(4)}` }],
      () => ['node.failed', { node: pick(NODES) }],
      () => ['node.recovered', { node: pick(NODES) }],
      () => ['node.recovered', { node: pick(NODES) }],
      () => ['drain.requested', { node: pick(NODES) }],
      () => ['node.uncordoned', { node: pick(NODES) }],
      () => ['node.failed', { nod: 'n0\0' }],
    ])();
    const event = this.event(pick(this.clusters), type, data);
    this.recent = [...this.recent.slice(-20), event];
    return event;
  }

  /** Brings every node back. */
  calm() {
    return this.clusters.flatMap((cluster) =>
      NODES.flatMap((node) => ['node.recovered', 'node.uncordoned'].map((type) => this.event(cluster, type, { node }))),
    );
  }

  answer({ id, subject }, outcome = 'succeeded') {
    return {
      ...this.event(subject, `command.${outcome}`, { command: id }),
      id: `${id}-${outcome}`,
      source: 'executor',
    };
  }
}
