// Planning a rebalance of a large cluster, beside the same for a tenth of it. Argument: REPLICAS (100,000).
import { Dice } from '../../src/allocator/numbers/dice.ts';
import { report } from '../rig/figures.ts';
import { BareWorker, cpuMillisOf } from './bare.ts';

const REPLICAS_PER_NODE = 20;

/** Three zones of two sizes of node. A fifth of the nodes are new and empty, and chance has filled the rest. */
function* events(kind: string, replicas: number) {
  const dice = new Dice(replicas);
  const perZone = Math.ceil(replicas / REPLICAS_PER_NODE / 3);
  for (let i = 0; i < 3 * perZone; i++) {
    const scale = 2 + dice.below(2);
    const capacity = { cpu: 64 * scale, memory: `${256 * scale}Gi`, disk: `${4096 * scale}Gi` };
    yield ['node.joined', { node: `n${i}`, zone: `z${i % 3}`, capacity }];
  }
  const each = kind === 'mirrored' ? 2 : 3;
  for (let i = 0; i * each < replicas; i++) {
    const workload = `w${i}`;
    const size = { cpu: 1 + dice.below(4), memory: `${2 << dice.below(4)}Gi` };
    const mirror = {
      stateful: true,
      primaries: 1,
      resources: { disk: `${40 << dice.below(3)}Gi` },
      primaryResources: size,
    };
    yield ['deploy.requested', { workload, replicas: each, ...(each === 2 ? mirror : { resources: size }) }];
    for (let index = 0; index < each; index++) {
      const node = `n${3 * dice.below(perZone * 0.8) + ((i + index) % 3)}`;
      yield ['replica.observed', { workload, node, role: each === 2 && index === 0 ? 'primary' : 'standby' }];
    }
  }
}

/** The CPU milliseconds of each decision, until the plan is made. The cluster does not stand still meanwhile. */
function plan(kind: string, replicas: number) {
  const bare = new BareWorker();
  bare.play(events(kind, replicas));
  bare.wait();
  bare.take([['rebalance.requested', {}]]);
  const decisions = [];
  while (!bare.cluster.rebalanced) {
    const decide = () => {
      if (!bare.worker.decide(bare.now)) throw new Error(`no plan was made: ${bare.cluster.fault}`);
    };
    bare.take([['node.uncordoned', { node: `n${decisions.length}` }]]);
    decisions.push(cpuMillisOf(decide));
    bare.worker.drain();
  }
  const seconds = decisions.reduce((sum, millis) => sum + millis, 0) / 1000;
  return { seconds, longest: Math.max(...decisions), ...bare.cluster.rebalanced.plan };
}

const replicas = Number(process.argv[2] ?? 100_000);
for (const kind of ['stateless', 'mirrored']) {
  const [small, large] = [plan(kind, replicas / 10), plan(kind, replicas)];
  report(`planning for ${kind} replicas`, large.seconds, 'CPU s', ['a tenth as many', small.seconds]);
  report('  its longest decision', large.longest, 'CPU ms');
  report('  the imbalance after', large.after.score, '', ['before', large.before.score]);
}
