import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Cluster } from '../../src/cluster/cluster.ts';
import { evolve } from '../../src/cluster/evolve.ts';
import { restore, snapshot } from '../../src/cluster/snapshot.ts';
import { duration, formatDuration, millis } from '../../src/contract/duration.ts';
import { formatQuantity, parseQuantity } from '../../src/contract/quantity.ts';
import { inputOf } from '../../src/http/cloudevents.ts';
import { unseal } from '../../src/ledger/chain.ts';
import { Worker } from '../../src/worker/worker.ts';

const seed = Number(process.env.SEED ?? 1);
const holds = (numRuns, ...property) => fc.assert(fc.property(...property), { seed, numRuns });
const spelt = (alphabet) => fc.string({ unit: fc.constantFrom(...alphabet), maxLength: 12 });
const resource = fc.constantFrom('cpu', 'memory');

test('any text or number is a whole number of grains, or is refused in words', () =>
  holds(20_000, resource, fc.oneof(spelt('0011959..eE+-mkKMGTPiBnu '), fc.string(), fc.double()), (name, given) => {
    const [demand, supply] = ['demand', 'supply'].map((side) => parseQuantity(name, given, side));
    if (!demand.ok) return void expect(demand.message).toMatch(/quantity|byte|finer|limit/);
    const grains = name === 'cpu' ? Math.round(demand.value * 1000) : demand.value;
    expect(Number.isSafeInteger(grains) && grains >= 0).toBe(true);
    expect([0, 1]).toContain(demand.value - supply.value);
    // A ledger's events are read again by `replay`.
    expect(parseQuantity(name, demand.value, 'demand')).toEqual(demand);
  }));

const FACTORS = { '': 1n, k: 1000n, M: 10n ** 6n, G: 10n ** 9n, e4: 10_000n, Ki: 1024n, Mi: 2n ** 20n, Gi: 2n ** 30n };

test('bytes agree with whole-number arithmetic', () =>
  holds(5000, fc.nat(1e8), fc.constantFrom(...Object.keys(FACTORS)), (thousandths, suffix) => {
    const text = `${Math.floor(thousandths / 1000)}.${String(thousandths % 1000).padStart(3, '0')}${suffix}`;
    const exact = BigInt(thousandths) * FACTORS[suffix];
    const isReadable = exact % 1000n === 0n || suffix.endsWith('i');
    expect(parseQuantity('memory', text, 'supply').value).toBe(isReadable ? Number(exact / 1000n) : undefined);
  }));

test('every count of thousandths survives being a number, and being written', () =>
  holds(5000, fc.oneof(fc.nat(), fc.integer({ min: 0, max: 4.5e15 })), (grains) => {
    const first = parseQuantity('cpu', `${grains}m`, 'demand');
    if (!first.ok) return void expect(first.message).toContain('limit');
    expect(parseQuantity('cpu', first.value, 'demand')).toEqual(first);
    expect(parseQuantity('cpu', formatQuantity('cpu', first.value), 'demand')).toEqual(first);
  }));

test('a duration that is accepted is a whole time that a date can hold', () =>
  holds(20_000, fc.oneof(spelt('0199smhd. -\n'), fc.anything()), (given) => {
    const { success, data, error } = duration.safeParse(given);
    if (!success) return void expect(error.issues[0].message).toContain('is not a duration');
    const length = millis(data);
    expect(Number.isSafeInteger(new Date(Date.UTC(2100, 0) + length).getTime())).toBe(true);
    expect(formatDuration(length)).toMatch(/^(\d+[dhms]){1,2}$/);
  }));

const SOUND = [
  ['node.joined', { node: 'a', zone: 'z', capacity: { cpu: 4, memory: '1Gi' }, labels: { rack: 1 }, index: 0 }],
  ['node.joined', { node: 'b', zone: 'y', capacity: { cpu: 4, memory: '1Gi' }, overhead: { cpu: 1 } }],
  [
    'deploy.requested',
    { workload: 'w', replicas: 2, stateful: true, primaries: 1, resources: { cpu: 1 }, payload: {} },
  ],
  [
    'deploy.requested',
    {
      workload: 'v',
      replicas: 2,
      labels: { tier: 'x' },
      spread: ['rack'],
      after: ['w'],
      require: [
        { with: 'w', per: 'zone' },
        { limit: 2, per: 'rack' },
      ],
      prefer: [{ match: { rack: { gt: 0 } } }, { apart: { tier: 'x' } }],
      scores: [{ match: { rack: [1, 2] }, weight: 2 }],
    },
  ],
  ['replica.observed', { workload: 'w', node: 'a', replica: 'r', index: 5, role: 'primary', epoch: 3, group: 0 }],
  ['policy.changed', { overcommit: { cpu: 2 }, minResources: { cpu: 1 }, settle: '1m', spares: 1, provision: true }],
  ['promotion.scored', { workload: 'w', node: 'a', score: 1 }],
  ['move.requested', { workload: 'w', node: 'a', to: 'b' }],
  ['drain.requested', { node: 'b', only: 'primaries' }],
  ['rebalance.requested', { maxMoves: 1, maxDisk: '1G' }],
  ['node.failed', { node: 'a', fenced: false }],
  ['command.failed', { command: 'x', error: 'y' }],
  ['zone.removed', { zone: 'z', deleteData: true }],
  ['undeploy.requested', { workload: 'w', deleteData: true }],
].map(([type, data], i) => ({ specversion: '1.0', id: `${i}`, source: 's', subject: 'c', type, data }));

const WORDS = [
  '__proto__',
  'constructor',
  'toString',
  'toJSON',
  'a\0',
  '\ud800',
  '',
  'node',
  'zone',
  'all',
  '😀'.repeat(126),
];
const word = fc.oneof(fc.constantFrom(...WORDS), fc.string({ unit: 'binary' }));
const deep = JSON.parse(`${'['.repeat(50_000)}${']'.repeat(50_000)}`);
const odd = fc.oneof(
  word,
  fc.constantFrom(1e9, -1, 0, 0.1, 1e308, null, [], {}, 'deep'),
  fc.jsonValue({ maxDepth: 2 }),
);

function placesIn(value) {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])]);
}

/** Replaces a value or renames a key, as JSON.parse would make them. */
function damaged(changes) {
  const events = structuredClone(SOUND);
  const places = events.flatMap(placesIn);
  for (const { at, value, key } of changes) {
    const [holder, old] = places[at % places.length];
    const kept = key === null ? (value === 'deep' ? deep : value) : holder[old];
    delete holder[old];
    Object.defineProperty(holder, key ?? old, { value: kept, enumerable: true, configurable: true, writable: true });
  }
  return events;
}

const changes = fc.array(fc.record({ at: fc.noBias(fc.nat()), value: odd, key: fc.option(word, { freq: 2 }) }), {
  maxLength: 8,
});

test('no event stops the worker, or writes what Postgres could not store or a reader could not fold', () =>
  holds(Number(process.env.RUNS ?? 1000), changes, (some) => {
    const worker = new Worker();
    for (const event of damaged(some)) {
      const receipt = worker.take(inputOf(event), 1000);
      if (receipt.status === 'rejected') expect(receipt.message.length).toBeLessThan(2000);
      for (let decisions = 0; worker.decide(1000); decisions++) expect(decisions).toBeLessThan(100);
    }
    const read = new Map([...worker.machines.keys()].map((name) => [name, new Cluster(name)]));
    for (const { line } of worker.drain()) {
      expect(line.replaceAll('\\\\', '')).not.toMatch(/\\u0000|\\ud[89a-f]|allocator\.failed/);
      const sealed = unseal(line);
      evolve(read.get(sealed.entry.cluster), sealed);
    }
    for (const [name, { cluster }] of worker.machines) {
      const parsed = (state) => [...snapshot(state)].map((line) => JSON.parse(line));
      expect(parsed(restore(snapshot(read.get(name))))).toEqual(parsed(cluster));
    }
  }));
