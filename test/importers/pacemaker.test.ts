import { describe, expect, test } from 'vitest';
import { cib, clone, colocation, group, location, meta, nodeState, pairs, primitive, primitives, set } from './cib.ts';
import { fixture, imported } from './imported.ts';

const from = (parts) => imported('pacemaker', cib(parts));
const bansOf = ({ require }) => require.find((rule) => rule.avoid && !rule.for)?.avoid.node ?? [];
const partners = (result) =>
  result
    .all('deploy.requested')
    .flatMap(({ workload, require }) =>
      require.map((rule) => `${workload} ${rule.with ? 'with' : 'apart'} ${rule.with ?? rule.apart}`),
    );

test('a promotable clone with a group beside its primary', async () => {
  const shop = await imported('pacemaker', fixture('shop.xml'));
  expect(shop.running).toEqual(['db:0*@ash', 'db:1@birch', 'address@ash', 'web@ash']);
  expect(shop.workload('db')).toMatchObject({ replicas: 2, primaries: 1, stickiness: 1, overlap: true });
  expect(bansOf(shop.workload('db'))).toEqual(['cedar']);
  expect(shop.all('promotion.scored').map(({ score }) => score)).toEqual([10, 5, -1]);
  expect(shop.workload('address')).toMatchObject({
    overlap: false,
    require: [{ with: 'db', role: 'primary', evict: true }],
  });
  expect(shop.workload('web')).toMatchObject({ after: ['address'], require: [{ with: 'address', evict: true }] });
  expect(shop.notes).toContain('line 34, <rsc_order id="db-then-front">: orderings outside groups are left out');
  expect(JSON.stringify(shop)).not.toContain('hunter2');
});

describe('what runs', () => {
  test.each([
    ['start monitor', ['r:0@a'], 0],
    ['start monitor stop', [], 0],
    ['probe=7', [], 0],
    ['probe', ['r:0@a'], 0],
    ['probe=8', ['r:0*@a'], 0],
    ['start monitor=190', ['r:0@a'], 0],
    ['start promote notify', ['r:0*@a'], 0],
    ['start promote monitor=8 demote', ['r:0@a'], 0],
    ['start monitor=7', ['r:0@a'], 1],
    ['start monitor=1 stop start', ['r:0@a'], 0],
    ['probe=5', [], 0],
  ])('after %s', async (operations, running, failures) => {
    const result = await from({
      nodes: { a: { runs: { r: operations } } },
      resources: clone('c', { promotable: true }, primitive('r')),
    });
    expect(result.running).toEqual(running);
    expect(result.all('replica.failed')).toHaveLength(failures);
  });

  test('unique instances keep their numbers, and one that runs twice gets another', async () => {
    const nodes = { a: { runs: { 'r:2': 'start', 'r:0': 'start', gone: 'start' } }, b: { runs: { 'r:2': 'start' } } };
    const result = await from({
      nodes,
      resources: clone('c', { 'clone-max': 3, 'clone-node-max': 2 }, primitive('r')),
    });
    expect(result.running).toEqual(['r:2@a', 'r:0@a', 'r:1@b']);
    expect(result.workload('r')).toMatchObject({ replicas: 3, maxPerNode: 2, overlap: false });
    expect(result.notes).toContain('runs on a but is no longer configured');
  });

  test('a node that left cleanly is fenced, and one that vanished is not', async () => {
    const nodes = {
      a: { state: 'in_ccm="false" crmd="offline" join="down" expected="down"' },
      b: { state: 'in_ccm="0" crmd="0" join="down" expected="member"', runs: { r: 'start' } },
      c: { attributes: { standby: 'on' } },
      d: { attributes: { standby: 'on' }, transient: { standby: 'off' } },
    };
    const result = await from({ nodes, resources: primitive('r') });
    expect(result.all('node.failed')).toEqual([
      { node: 'a', fenced: true },
      { node: 'b', fenced: false },
    ]);
    expect(result.all('drain.requested')).toEqual([{ node: 'c', force: true }]);
    expect(result.running).toEqual(['r@b']);
  });

  test('a bundle is a chain, and what runs in a container counts for its host', async () => {
    const result = await from({
      nodes: { a: { runs: { 'box-podman-1': 'start', 'box-ip-10.0.0.2': 'start' } }, b: {} },
      resources: `<bundle id="box"><podman image="db" replicas="2" promoted-max="1"/>
        <network ip-range-start="10.0.0.1"/>${primitive('db')}</bundle>`,
      constraints: location('box', 'b', 5),
      status: nodeState('box-1', {
        state: 'remote_node="true"',
        runs: { db: 'start promote' },
        transient: { 'master-db': 7 },
      }),
    });
    expect(result.running).toEqual(['box-ip:0@a', 'box-podman-1@a', 'db:0*@a']);
    expect(partners(result)).toEqual(['box with box-ip', 'db with box']);
    expect(result.workload('box-ip').scores).toEqual([{ match: { node: ['b'] }, weight: 5 }]);
    expect(result.workload('db')).toMatchObject({ replicas: 2, primaries: 1, after: ['box'] });
    expect(result.all('promotion.scored').map(({ score }) => score)).toEqual([7, -1]);
  });
});

describe('settings', () => {
  test("a resource's own come before its template's, its parent's and the defaults", async () => {
    const sticky = (value) => meta({ 'resource-stickiness': value });
    const result = await from({
      resources: `<template id="t" class="lsb" type="cron">${sticky(2)}</template>
        ${group('g', `${sticky(3)}${meta({ collocated: false })}${primitive('own', sticky(1))}<primitive id="made" template="t"/>${primitive('child')}`)}
        ${primitive('plain')}`,
      more: `<rsc_defaults>${sticky(4)}</rsc_defaults>`,
    });
    expect(result.all('deploy.requested').map(({ stickiness }) => stickiness)).toEqual([1, 2, 3, 4]);
    expect(result.workload('made').payload).toEqual({ agent: 'lsb:cron' });
  });

  test('target-role, is-managed and tickets', async () => {
    const result = await from({
      resources:
        primitive('off', meta({ 'target-role': 'Stopped' })) +
        primitive('left', meta({ 'is-managed': false })) +
        primitive('ticketed') +
        clone('c', { promotable: true, 'target-role': 'Unpromoted' }, primitive('db')),
      constraints: '<rsc_ticket rsc="ticketed" ticket="site"/>',
    });
    expect(result.all('deploy.requested').map(({ replicas }) => replicas)).toEqual([0, 1, 0, 'all']);
    expect(result.workload('left').frozen).toBe(true);
    expect(result.workload('db').primaries).toBeUndefined();
    expect(result.notes).toContain('counts as revoked');
  });

  test('utilization counts only under a strategy, and what a node does not declare is unlimited', async () => {
    const parts = {
      nodes: { a: { utilization: { cpu: 2 } }, b: {} },
      resources: primitive('r', pairs('utilization', { cpu: 3 })),
    };
    const counted = await from({ ...parts, options: { 'placement-strategy': 'balanced' } });
    expect(counted.workload('r').resources).toEqual({ cpu: 3 });
    expect(counted.node('a').capacity).toEqual({ cpu: 2 });
    expect(counted.node('b').capacity.cpu).toBeGreaterThan(2 ** 32);
    const ignored = await from(parts);
    expect(ignored.workload('r').resources).toBeUndefined();
    expect(ignored.notes).toContain('utilization is left out');
  });
});

describe('locations', () => {
  const nodes = { a: { attributes: { v: '9' } }, b: { attributes: { v: '10.5' } }, c: {} };
  const expression = (text) => `<expression attribute="v" ${text}/>`;
  test.each([
    [expression('operation="gt" value="9"'), ['b']],
    [expression('operation="gt" value="5" type="string"'), ['a']],
    [expression('operation="eq" value="10.9" type="integer"'), ['b']],
    [expression('operation="lt" value="10.10" type="version"'), ['a', 'b']],
    [expression('operation="ne" value="9"'), ['b', 'c']],
    [expression('operation="not_defined"'), ['c']],
    [expression('operation="eq" value="size" value-source="param"'), ['a']],
    [
      `<rule boolean-op="or">${expression('operation="not_defined"')}${expression('operation="eq" value="9"')}</rule>`,
      ['a', 'c'],
    ],
    ['<date_expression operation="lt" end="2030-01-02 10:30:00 +01:00"/>', []],
    ['<date_expression start="2029-360"><duration weeks="2"/></date_expression>', ['a', 'b', 'c']],
    [
      '<date_expression operation="date_spec"><date_spec weekdays="1-5" hours="9-"/></date_expression>',
      ['a', 'b', 'c'],
    ],
    ['<date_expression operation="date_spec"><date_spec weekdays="6"/></date_expression>', []],
  ])('a ban by %s', async (condition, banned) => {
    const result = await from({
      nodes,
      resources: primitive('r', pairs('instance_attributes', { size: 9 })),
      constraints: `<rsc_location rsc="r"><rule score="-INFINITY">${condition}</rule></rsc_location>`,
    });
    expect(bansOf(result.workload('r'))).toEqual(banned);
    expect(result.notes).toContain('evaluated once');
  });

  test('scores add up, a sum below 0 bans, and a ban beats INFINITY', async () => {
    const scores = [
      ['a', 10],
      ['a', 5],
      ['b', 10],
      ['b', -11],
      ['c', 'INFINITY'],
      ['c', '-INFINITY'],
    ];
    const result = await from({
      resources: primitive('r'),
      constraints: scores.map((one) => location('r', ...one)).join(''),
    });
    expect(result.workload('r').scores).toEqual([{ match: { node: ['a'] }, weight: 15 }]);
    expect(bansOf(result.workload('r'))).toEqual(['b', 'c']);
  });

  test('patterns, tags and sets name several resources', async () => {
    const result = await from({
      resources: primitives('web1', 'web2', 'db'),
      constraints: `<rsc_location rsc-pattern="^web[[:digit:]]$" node="a" score="-1"/>${location('data', 'b', -1)}
        <rsc_location node="c" score="-1">${set(['web2', 'data'])}</rsc_location>`,
      more: '<tags><tag id="data"><obj_ref id="db"/></tag></tags>',
    });
    expect(result.all('deploy.requested').map(bansOf)).toEqual([['a'], ['a', 'c'], ['b', 'c']]);
  });

  test('in an asymmetric cluster only the named nodes are allowed', async () => {
    const result = await from({
      options: { 'symmetric-cluster': false },
      resources: primitive('r'),
      constraints: location('r', 'b', 0),
    });
    expect(result.workload('r').require).toEqual([{ match: { node: ['b'] }, evict: true }]);
  });

  test.each(['90min', '5400', 'PT1H30M'])('failures at the threshold ban a node for %s', async (timeout) => {
    const failedAt = (hour) => ({
      transient: { 'fail-count-r#monitor_10': 2, 'last-failure-r#monitor_10': Date.UTC(2030, 0, 2, hour) / 1000 },
    });
    const resources = primitive('r', meta({ 'migration-threshold': 2, 'failure-timeout': timeout }));
    expect(bansOf((await from({ nodes: { a: failedAt(8), b: failedAt(9) }, resources })).workload('r'))).toEqual(['b']);
  });

  test('one for the promoted role adds to the promotion score', async () => {
    const result = await from({
      resources: clone('c', { promotable: true }, primitive('db')),
      constraints: location('c', 'a', 50, 'role="Promoted"') + location('db', 'b', '-INFINITY', 'role="Master"'),
    });
    expect(result.all('promotion.scored').map(({ score }) => score)).toEqual([49, -1_000_000, -1]);
    expect(result.workload('db').require).toEqual([{ avoid: { node: ['b'] }, for: 'primary', evict: true }]);
  });
});

describe('colocations', () => {
  const resources = primitives('p', 'q', 'r', 's');
  test.each([
    ['INFINITY', set(['p', 'q', 'r']), ['q with p', 'r with q']],
    ['-INFINITY', set(['p', 'q', 'r']), ['q apart p', 'r apart p', 'r apart q']],
    ['INFINITY', set(['p', 'q']) + set(['r', 's']), ['p with s', 'q with p', 's with r']],
    ['INFINITY', set(['p', 'q'], 'sequential="false"') + set(['r']), ['p with r', 'q with r']],
  ])('sets, %s: %s', async (score, sets, expected) => {
    expect(
      partners(await from({ resources, constraints: `<rsc_colocation score="${score}">${sets}</rsc_colocation>` })),
    ).toEqual(expected);
  });

  test('the one that closes a cycle becomes a score', async () => {
    const result = await from({
      resources,
      constraints: colocation('p', 'q', 'INFINITY') + colocation('q', 'p', 'INFINITY'),
    });
    expect(partners(result)).toEqual(['p with q']);
    expect(result.workload('q').scores).toMatchObject([{ with: 'p', weight: 1_000_000 }]);
    expect(result.notes).toContain('closes a cycle');
  });

  test('a node attribute widens it', async () => {
    const nodes = { a: { attributes: { zone: 'east' } } };
    const result = await from({
      nodes,
      resources,
      constraints: colocation('p', 'q', 'INFINITY', 'node-attribute="zone"'),
    });
    expect(result.node('a').labels).toEqual({ 'imported/zone': 'east' });
    expect(result.workload('p').require).toMatchObject([{ with: 'q', per: 'imported/zone' }]);
  });

  test('one that names no known resource is listed', async () => {
    expect((await from({ resources, constraints: colocation('p', 'gone', 5) })).notes).toContain(
      'has the id "gone"; left out',
    );
  });
});

describe('a wrong file', () => {
  const shop = fixture('shop.xml');
  const entity = '<!DOCTYPE cib [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]>\n<cib epoch="&b;"/>';
  const loop = '<rsc_location rsc="r"><rule id="x" score="1"><rule id-ref="x"/></rule></rsc_location>';
  test.each([
    ['cut short', shop.slice(0, shop.indexOf('<constraints>')), /^line \d+, column \d+: .*end tag/],
    ['empty', '', /^line 1, column 1: not the XML/],
    ['another kind', '<html/>', /^line 1, <html>: a CIB starts with <cib>/],
    ['with entities', entity, /^line 2, column 13: .*entity isn't defined: &b;/],
    ['nested deep', `<cib>${'<a>'.repeat(100_000)}`, /nested more than 64 deep/],
    ['with a rule inside itself', cib({ resources: primitive('r'), constraints: loop }), /refers to itself/],
    [
      'with a misspelt score',
      shop.replace('-INFINITY', '-INF'),
      /^line 32, <rsc_location id="db-not-on-cedar">: score "-INF"/,
    ],
    [
      'with one id twice',
      shop.replace('id="web"', 'id="address"'),
      /^line 28, .* defined twice; the first is at line 27/,
    ],
  ])('%s', (_, text, message) => expect(imported('pacemaker', text)).rejects.toThrow(message));
});
