import { expect, test } from 'vitest';
import { unknownName } from '../../src/contract/fields.ts';
import { LIMITS } from '../../src/contract/limits.ts';
import { Worker } from '../../src/worker/worker.ts';
import { deploy, event, node, nodes, on, play, stamped } from '../support/play.ts';

const db = deploy('db', { replicas: 1, stateful: true });
const cluster = [nodes('node', 2), db, on('db', 'node1'), deploy('web', { after: ['db'] }), on('web', 'node2')];

test.each([
  [event('node.failed', { node: 'nod1' }), 'data.node: unknown node "nod1"; did you mean "node1"?'],
  [event('node.faild', { node: 'node1' }), 'type: unknown event type "node.faild"; did you mean "node.failed"?'],
  [deploy('web', { replica: 2 }), 'data: unknown field "replica"; did you mean "replicas"?'],
  [deploy('web', { resources: { memory: '4GB' } }), 'data.resources.memory: "4GB" is not a quantity; write "4Gi"'],
  [deploy('web', { require: [{ limit: 2 }] }), 'data.require[0].per: is required with "limit"'],
  [deploy('web', { ifVersion: 0 }), 'data.ifVersion: "web" is at version 1'],
  [deploy('db'), 'data.stateful: cannot change while replicas exist'],
  [deploy('db', { replicas: 1, stateful: true, after: ['web'] }), 'data.after: this closes the cycle db > web > db'],
  [event('undeploy.requested', { workload: 'db' }), 'data.deleteData: "db" is stateful'],
  [event('node.removed', { node: 'node2' }), 'data.node: "node2" is up and holds replicas'],
  [
    [event('node.failed', { node: 'node1' }), event('node.removed', { node: 'node1' })],
    'the last current copy of "db"',
  ],
  [event('replica.failed', { workload: 'web', node: 'node1' }), 'data.node: "node1" holds no such replica of "web"'],
  [event('replica.completed', { workload: 'web', node: 'node2' }), 'only a replica of a `once` workload can complete'],
  [event('replica.observed', { workload: 'web', node: 'node1', index: 0 }), 'data.index:'],
  [event('command.succeeded', { command: 'abc-1' }), 'data.command: this cluster never issued "abc-1"'],
])('%j is rejected, and the events around it take effect', (bad, message) => {
  const { ledger, commands } = play([cluster, bad, deploy('next')]);
  expect(ledger.flatMap(({ entry }) => entry.message ?? [])).toEqual([expect.stringContaining(message)]);
  expect(commands.map(({ data }) => data.workload)).toEqual(['next']);
});

function intake() {
  const worker = new Worker();
  const [base] = stamped([node('n1')]);
  return (changes = {}) => {
    const receipt = worker.take({ event: { ...base, ...changes } }, Date.parse('2031-01-01'));
    worker.drain();
    return receipt.reason ?? receipt.status;
  };
}

test('an id is taken once: again it changes nothing, and with other content it is rejected', () => {
  const take = intake();
  expect([take(), take(), take(node('n2')), take({ source: 'another', ...node('n2') })]).toEqual([
    'accepted',
    'repeated',
    'conflict',
    'accepted',
  ]);
});

test("an event from before its source's last about that node is stale", () => {
  const take = intake();
  const earlier = { id: 'late', time: '2029-01-01T00:00:00Z' };
  expect([take(), take(earlier), take({ ...earlier, ...node('n2') })]).toEqual(['accepted', 'stale', 'accepted']);
});

test('an event from before what the window remembers is stale, so a repeat is never applied twice', () => {
  const take = intake();
  take();
  for (let i = 0; i < 2 * LIMITS.rememberedEvents; i++)
    take({ id: `${i}`, time: '2030-06-01T00:00:00Z', ...event('policy.changed') });
  expect(take()).toBe('stale');
});

test.each([
  ['n1', ['db', 'web'], 'unknown node "n1"; there are db, web'],
  ['prod', ['default'], 'unknown node "prod"; there is only default'],
  ['n1', ['db', 'n2'], 'unknown node "n1"; did you mean "n2"?'],
])('%s among %j is taken for a typo only if it looks like one', (name, known, message) => {
  expect(unknownName('node', name, known)).toBe(message);
});
