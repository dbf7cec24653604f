// Each remedy is taken as an operator would take it: its words go through `send`'s own reader.
import { expect, test } from 'vitest';
import { statusOf } from '../../src/audit/status/status.ts';
import { typedEvent } from '../../src/cli/typed-event.ts';
import { objectionTo } from '../../src/cluster/admission.ts';
import { Cluster } from '../../src/cluster/cluster.ts';
import { evolve } from '../../src/cluster/evolve.ts';
import { readEvent } from '../../src/contract/envelope.ts';
import { deploy, event, later, node, nodes, on, play, policy, stamped } from '../support/play.ts';
import { randomEntries } from './ledgers.ts';

function eventOf({ run }) {
  const [, verb, type, ...fields] = run.split(' ');
  return verb === 'send' ? [typedEvent(type, fields)] : [];
}

/** The problems once the last event has been decided on, before any timer has fired. */
function problemsAfter(events) {
  const end = stamped(events).at(-1).time;
  const cluster = new Cluster('default');
  for (const sealed of play(events).ledger) if (sealed.entry.time <= end) evolve(cluster, sealed);
  return statusOf(cluster).problems;
}

const minute = later('1m');
const db = (replicas, more = {}) => deploy('db', { replicas, stateful: true, primaries: 1, ...more });
const fails = (name, fenced = false) => [minute, event('node.failed', { node: name, fenced })];
const lost = (zone) => [minute, event('zone.lost', { zone })];
const zoned = [node('a1', { zone: 'a' }), node('b1', { zone: 'b' })];
const onlyCurrentCopyDown = [nodes('n', 2), db(2), on('db', 'n2*', 'n1'), fails('n1'), fails('n2', true)];
const behindCopyBack = [onlyCurrentCopyDown, minute, event('node.recovered', { node: 'n1' })];
const web = (more = {}) => deploy('web', more);

test.each([
  ['frozen', [node('n1'), policy({ frozen: true })], ['policy.changed frozen=false']],
  ['node-down', [nodes('n', 2), fails('n1')], ['node.recovered node=n1', 'node.removed node=n1']],
  ['node-down', [node('n1'), db(1), fails('n1')], ['node.recovered node=n1', 'node.removed node=n1 deleteData=true']],
  ['zone-lost', [zoned, lost('a')], ['zone.restored zone=a', 'zone.removed zone=a']],
  [
    'zone-lost',
    [zoned, db(1), on('db', 'a1*'), lost('a')],
    ['zone.restored zone=a', 'zone.removed zone=a deleteData=true'],
  ],
  [
    'no-primary',
    behindCopyBack,
    [
      'node.recovered node=n2',
      'node.removed node=n2 deleteData=true',
      'promote.requested workload=db node=n1 acceptDataLoss=true',
    ],
  ],
  [
    'waiting',
    [nodes('n', 3), db(2), on('db', 'n1*', 'n2'), fails('n2')],
    ['node.recovered node=n2', 'node.removed node=n2'],
  ],
  [
    'waiting',
    [zoned, policy({ zoneLoss: 'pinned' }), web({ replicas: 6 }), lost('a')],
    ['zone.restored zone=a', 'policy.changed zoneLoss=fill'],
  ],
  [
    'blocked',
    [nodes('n', 2), web(), on('web', 'n1'), policy({ maxMoves: 0 }), event('drain.requested', { node: 'n1' })],
    ['policy.changed maxMoves=64', 'node.uncordoned node=n1'],
  ],
  [
    'deficit',
    [zoned, policy({ provision: true }), web({ resources: { cpu: 9 } })],
    ['node.joined node=NAME zone=ZONE capacity.cpu=9'],
  ],
])('%s is cleared by each event that it offers (%#)', (kind, events, offered) => {
  const remedies = problemsAfter(events)
    .find((problem) => problem.kind === kind)
    .remedies.filter(({ run }) => run.startsWith('allot send'));
  expect(remedies.map(({ run }) => run.replace('allot send ', ''))).toEqual(offered);
  for (const remedy of remedies) {
    const left = problemsAfter([events, minute, eventOf(remedy)]).map((problem) => problem.kind);
    expect(left, remedy.run).not.toContain(kind);
  }
});

test('a workload whose data is all down names the node with the current copy, not the first that is down', () => {
  const { remedies } = problemsAfter(onlyCurrentCopyDown).find(({ kind }) => kind === 'waiting');
  expect(remedies[0].run).toBe('allot send node.recovered node=n2');
});

test('an overfilled node with no neighbour is cleared by the node that it asks for, and then a rebalance', () => {
  const events = [node('n1'), web({ replicas: 4 }), minute, node('n1', { capacity: { cpu: 2 } })];
  const [rebalance, join] = problemsAfter(events)[0].remedies.map(eventOf);
  expect(statusOf(play([events, minute, join, rebalance]).cluster).problems).toEqual([]);
});

test('a workload that comes after others is pointed to those that are not ready', () => {
  const others = [deploy('ready'), deploy('huge', { resources: { cpu: 99 } }), minute];
  const problems = problemsAfter([node('n1'), others, web({ after: ['ready', 'huge', 'absent'] })]);
  expect(problems.find(({ workload }) => workload === 'web').remedies).toEqual([
    { run: 'allot explain huge', when: 'for why huge is not ready' },
    { run: 'allot publish FILE', when: 'to deploy absent, which it comes after' },
  ]);
});

test.each([1, 2, 3, 4, 5, 6])('at every position of random history %i, the worker would take every remedy', (seed) => {
  const cluster = new Cluster('default');
  let tried = 0;
  for (const sealed of randomEntries(seed).filter(({ entry }) => entry.cluster === 'default')) {
    evolve(cluster, sealed);
    for (const { remedies, message } of statusOf(cluster).problems) {
      expect(remedies, message).not.toEqual([]);
      for (const given of stamped(remedies.flatMap(eventOf))) {
        const reading = readEvent(given);
        expect(reading.ok ? objectionTo(cluster, reading.event) : reading.message).toBeUndefined();
        tried++;
      }
    }
  }
  expect(tried).toBeGreaterThan(20);
});
