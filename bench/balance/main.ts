import { Dice } from '../../src/allocator/balance/dice.ts';
import { Worker } from '../../src/worker/worker.ts';

const REPLICAS_PER_NODE = 20;
const HOUR = 3_600_000;

/** Three zones of two sizes of node. A fifth of the nodes are new and empty, and chance has filled the rest. */
function* events(kind: string, replicas: number) {
  const dice = new Dice(replicas);
  const perZone = Math.ceil(replicas / REPLICAS_PER_NODE / 3);
  for (let i = 0; i < 3 * perZone; i++) {
    const scale = 2 + dice.below(2);
    const capacity = { cpu: 64 * scale, memory: `${256 * scale}Gi`, disk: `${4096 * scale}Gi` };
    yield { type: 'node.joined', data: { node: `n${i}`, zone: `z${i % 3}`, capacity } };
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
    yield {
      type: 'deploy.requested',
      data: { workload, replicas: each, ...(each === 2 ? mirror : { resources: size }) },
    };
    for (let index = 0; index < each; index++) {
      const node = `n${3 * dice.below(perZone * 0.8) + ((i + index) % 3)}`;
      yield {
        type: 'replica.observed',
        data: { workload, node, role: each === 2 && index === 0 ? 'primary' : 'standby' },
      };
    }
  }
}

const cpuSeconds = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;

function measure(kind: string, replicas: number): number {
  const worker = new Worker();
  let id = 0;
  function send(event: object, now: number) {
    const receipt = worker.take(
      { event: { specversion: '1.0', id: `${id++}`, source: 'bench', subject: 'bench', ...event } },
      now,
    );
    if (receipt.status !== 'accepted') throw new Error(JSON.stringify(receipt));
    worker.drain();
  }
  for (const event of events(kind, replicas)) send(event, 0);
  while (worker.decide(HOUR)) worker.drain();
  send({ type: 'rebalance.requested', data: {} }, HOUR);

  const cluster = worker.machines.get('bench')?.cluster;
  const began = cpuSeconds();
  const decisions: number[] = [];
  while (!cluster?.rebalanced) {
    const before = cpuSeconds();
    if (!worker.decide(HOUR)) throw new Error(`no plan was made: ${cluster?.fault}`);
    worker.drain();
    decisions.push(cpuSeconds() - before);
  }
  const seconds = cpuSeconds() - began;
  const { before, after, relocations, handOvers } = cluster.rebalanced.plan;
  console.log(
    `${cluster.replicas.size} ${kind} replicas on ${cluster.nodes.size} nodes: planned in ${seconds.toFixed(1)} CPU s, ` +
      `in ${decisions.length} decisions of at most ${Math.max(...decisions).toFixed(2)} s`,
  );
  console.log(`  ${relocations} replicas move, ${handOvers} hand-overs`);
  console.log(`  before ${JSON.stringify(before)}\n  after  ${JSON.stringify(after)}`);
  return seconds;
}

const [kind = 'stateless', replicas = '100000'] = process.argv.slice(2);
const [small, large] = [measure(kind, Number(replicas) / 10), measure(kind, Number(replicas))];
console.log(`Ten times the replicas cost ${(large / small).toFixed(1)} times as much.`);
