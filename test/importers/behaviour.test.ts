// What the allocator does with an imported cluster.
import { describe, expect, test } from 'vitest';
import { event, play } from '../support/play.ts';
import { cib, clone, colocation, group, location, meta, primitive, primitives } from './cib.ts';
import { dump, near, node, pod } from './dump.ts';
import { fixture, imported } from './imported.ts';

async function commandsFor(system, text, ...further) {
  const { ledger, commands } = play([...(await imported(system, text)).events, ...further]);
  expect(ledger.filter(({ entry }) => entry.kind === 'rejection')).toEqual([]);
  return commands.map(({ type, data }) =>
    [type, data.workload, data.node ?? `${data.from}>${data.to}`].filter(Boolean).join(' '),
  );
}

const crowded = { owner: 'StatefulSet/db', labels: { app: 'db' }, affinity: { podAntiAffinity: near('db') } };
const kubernetes = dump(
  node('a', { taints: [{ key: 'late', effect: 'NoSchedule' }] }),
  node('b'),
  node('c', { unschedulable: true }),
  pod('db-0', 'a', crowded),
  pod('db-1', 'a', crowded),
  pod('web-1', 'c', { owner: 'ReplicaSet/web' }),
  pod('web-2', 'c', { owner: 'ReplicaSet/web' }),
  ...['a', 'b', 'c'].map((name) =>
    pod(`log-${name}`, name, { owner: 'DaemonSet/log', tolerations: [{ operator: 'Exists' }] }),
  ),
);

test.each([
  ['pacemaker', fixture('shop.xml')],
  ['ganeti', fixture('office.data')],
  ['kubernetes', kubernetes],
])('a cluster that %s is content with gets no command', async (system, text) => {
  expect(await commandsFor(system, text)).toEqual([]);
});

test("Ganeti's exclusion tags steer a hand-over", async () => {
  const commands = await commandsFor('ganeti', fixture('office.data'), event('drain.requested', { node: 'ash' }));
  expect(commands.filter((command) => command.startsWith('promote'))).toEqual(['promote dns1 cedar']);
});

describe('Pacemaker', () => {
  const commandsOf = (parts) => commandsFor('pacemaker', cib(parts));
  const runs = (...ids) => ({ runs: Object.fromEntries(ids.map((id) => [id, 'start'])) });
  const sticky = (value) => `<rsc_defaults>${meta({ 'resource-stickiness': value })}</rsc_defaults>`;

  test('a group follows the primary after a failure', async () => {
    const commands = await commandsFor('pacemaker', fixture('shop.xml'), event('node.failed', { node: 'ash' }));
    expect(commands.slice(0, 2)).toEqual(['fence ash', 'promote db birch']);
    expect(commands.slice(2)).toEqual(['address', 'web'].map((name) => expect.stringMatching(`${name} (ash>)?birch`)));
  });

  test('a ban on the last member of a group moves all of it, however sticky', async () => {
    const parts = {
      nodes: { a: runs('p', 'q'), b: {} },
      resources: group('g', primitives('p', 'q')),
      more: sticky('INFINITY'),
    };
    const commands = await commandsOf({ ...parts, constraints: location('q', 'a', '-INFINITY') });
    expect(commands).toContain('move p a>b');
    expect(commands.at(-1)).toMatch(/q (a>)?b/);
  });

  test('a group is as sticky as its members together', async () => {
    const parts = {
      nodes: { a: runs('p', 'q'), b: {} },
      resources: group('g', primitives('p', 'q')),
      more: sticky(100),
    };
    expect(await commandsOf({ ...parts, constraints: location('g', 'b', 200) })).toEqual([]);
    expect(await commandsOf({ ...parts, constraints: location('g', 'b', 201) })).toEqual(['move p a>b', 'move q a>b']);
  });

  test("the stickiness of a primary's dependents protects the role", async () => {
    const rival = (score) =>
      fixture('shop.xml')
        .replace('value="5"', `value="${score}"`)
        .replace('</configuration>', `${sticky(100)}</configuration>`);
    expect(await commandsFor('pacemaker', rival(200))).toEqual([]);
    expect(await commandsFor('pacemaker', rival(400))).toContain('promote db birch');
  });

  test('a resource goes where the primary that must be with it can run', async () => {
    const commands = await commandsOf({
      nodes: { a: {}, b: {} },
      resources: primitive('ip') + clone('c', { promotable: true }, primitive('db')),
      constraints: colocation('c', 'ip', 'INFINITY', 'rsc-role="Promoted"') + location('c', 'a', '-INFINITY'),
    });
    expect(commands.toSorted()).toEqual(['promote db b', 'start db b', 'start ip b']);
  });

  test('a resource takes the node of one that must keep away from it', async () => {
    const constraints = colocation('p', 'q', '-INFINITY');
    expect(await commandsOf({ nodes: { a: runs('p') }, resources: primitives('p', 'q'), constraints })).toEqual([
      'stop p a',
      'start q a',
    ]);
  });

  test('instances above clone-node-max stop if they have nowhere to go, and the others stay', async () => {
    const resources = clone('c', { 'clone-max': 3, 'clone-node-max': 2 }, primitive('r'));
    expect(await commandsOf({ nodes: { a: runs('r:0', 'r:1', 'r:2') }, resources })).toEqual(['stop r a']);
    expect(await commandsOf({ nodes: { a: runs('r:0', 'r:1'), b: runs('r:2'), c: {} }, resources })).toEqual([]);
  });

  test('a cloned group with a stopped member is not promoted', async () => {
    const members = primitive('p') + primitive('q', meta({ 'target-role': 'Stopped' }));
    const nodes = { a: { attributes: { 'master-p': 5 } } };
    expect(await commandsOf({ nodes, resources: clone('c', { promotable: true }, group('g', members)) })).toEqual([
      'start p a',
    ]);
  });

  test('an unmanaged resource holds its partner in place', async () => {
    const resources = primitive('p', meta({ 'is-managed': false })) + primitive('q');
    const constraints = colocation('p', 'q', 'INFINITY') + location('q', 'b', 500);
    expect(await commandsOf({ nodes: { a: runs('p', 'q'), b: {} }, resources, constraints })).toEqual([]);
  });
});
