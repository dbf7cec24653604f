import { describe, expect, test } from 'vitest';
import { asking, dump, near, node, pod, required } from './dump.ts';
import { imported } from './imported.ts';

const from = (...items) => imported('kubernetes', dump(...items));
const [a, b] = [node('a'), node('b')];

test('a node offers what is allocatable, and keeps its zone and state', async () => {
  const labels = { 'topology.kubernetes.io/zone': 'east', zone: 'dmz' };
  const result = await from(node('a', { labels, unschedulable: true }), node('b', { ready: 'Unknown' }));
  expect(result.node('a')).toMatchObject({ zone: 'east', labels: { 'imported/zone': 'dmz' } });
  expect(result.node('a').capacity).toEqual({ cpu: 7.5, memory: 30 * 2 ** 30, disk: 1e11 });
  expect(result.all('node.cordoned')).toEqual([{ node: 'a' }]);
  expect(result.all('node.failed')).toEqual([{ node: 'b' }]);
});

test('a pod asks for the most that it runs at once, and its overhead', async () => {
  const sidecar = (requests) => asking(requests, { restartPolicy: 'Always' });
  const spec = {
    initContainers: [
      sidecar({ cpu: '100m' }),
      asking({ cpu: '3', memory: '1' }),
      sidecar({ cpu: '200m', memory: '10' }),
    ],
    containers: [asking({ cpu: '1', memory: '100500m' })],
    overhead: { cpu: '50m' },
  };
  expect((await from(a, pod('p', 'a', spec))).workload('ns/p').resources).toEqual({ cpu: 3.15, memory: 111 });
});

test('pods are grouped by their owner', async () => {
  const web = (hash) => ({ owner: `ReplicaSet/web-${hash}`, labels: { 'pod-template-hash': hash } });
  const tied = (name) => ({
    nodeAffinity: required({
      nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [name] }] }],
    }),
  });
  const { workload, all, notes } = await from(
    a,
    b,
    pod('web-1', 'a', web('old')),
    pod('web-2', undefined, web('new')),
    pod('web-3', 'a', { ...web('big'), containers: [asking({ cpu: '2' })] }),
    pod('db-3', 'b', { owner: 'StatefulSet/db' }),
    ...['a', 'b'].map((name) => pod(`log-${name}`, name, { owner: 'DaemonSet/log', affinity: tied(name) })),
    pod('job-1', 'a', { owner: 'Job/job', restartPolicy: 'Never' }),
    pod('job-2', 'a', { owner: 'Job/job', restartPolicy: 'Never', phase: 'Succeeded' }),
    pod('etcd-a', 'a', { owner: 'Node/a' }),
    pod('stray', 'gone'),
  );
  expect(all('deploy.requested').map((one) => `${one.workload} ${one.replicas}`)).toEqual([
    'ns/web 2',
    'ns/web~2 1',
    'ns/db 1',
    'ns/log all',
    'ns/job 1',
    'ns/etcd-a 1',
  ]);
  expect(workload('ns/db').stateful).toBe(true);
  expect(all('replica.observed')).toContainEqual({ workload: 'ns/db', node: 'b', replica: 'ns/db-3', index: 3 });
  expect(workload('ns/log').require).toEqual([]);
  expect(workload('ns/job').once).toBe(true);
  expect(workload('ns/etcd-a').require).toEqual([{ match: { node: ['a'] } }]);
  expect(notes).toContain('pod ns/stray: its node gone is not in the file');
});

describe('rules', () => {
  const tainted = node('t', { labels: { pool: 'gpu' }, taints: [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }] });

  test('a taint keeps off those that do not tolerate it, but not those that run there', async () => {
    const tolerations = [{ key: 'gpu', operator: 'Exists' }];
    const { workload, notes } = await from(
      a,
      tainted,
      pod('plain', 'a'),
      pod('tolerant', 't', { tolerations }),
      pod('early', 't'),
    );
    expect(workload('ns/plain').require).toEqual([{ avoid: [{ 'taint/gpu:NoSchedule': 'yes' }] }]);
    expect(workload('ns/tolerant').require).toEqual([]);
    expect(workload('ns/early').require).toEqual([{ match: { node: ['a', 't'] } }]);
    expect(notes).toContain('pod ns/early: its workload runs where');
  });

  test('a toleration with another operator is not taken for Equal, and is noted', async () => {
    const tolerations = [{ key: 'gpu', operator: 'Gt', value: 'yes' }];
    const { workload, notes } = await from(a, tainted, pod('odd', 'a', { tolerations }));
    expect(workload('ns/odd').require).toEqual([{ avoid: [{ 'taint/gpu:NoSchedule': 'yes' }] }]);
    expect(notes).toContain('pod ns/odd: its toleration of "gpu" is left out');
  });

  test('node affinity', async () => {
    const notGpu = { matchExpressions: [{ key: 'pool', operator: 'NotIn', values: ['gpu'] }] };
    const big = { matchExpressions: [{ key: 'cores', operator: 'Gt', values: ['8'] }] };
    const within = (...nodeSelectorTerms) => ({
      affinity: { nodeAffinity: required({ nodeSelectorTerms }) },
      tolerations: [{ operator: 'Exists' }],
    });
    const { workload } = await from(a, tainted, pod('one', 'a', within(notGpu)), pod('two', 'a', within(notGpu, big)));
    expect(workload('ns/one').require).toEqual([{ avoid: { pool: ['gpu'] } }]);
    expect(workload('ns/two').require).toEqual([{ match: [{ node: ['a'] }, { cores: { gt: 8 } }] }]);
  });

  test('anti-affinity is required while it holds, and else preferred', async () => {
    const db = { owner: 'StatefulSet/db', labels: { app: 'db' }, affinity: { podAntiAffinity: near('db') } };
    const limit = { limit: 1, per: 'node' };
    expect((await from(a, b, pod('db-0', 'a', db), pod('db-1', 'b', db))).workload('ns/db').require).toContainEqual(
      limit,
    );
    const crowded = await from(a, b, pod('db-0', 'a', db), pod('db-1', 'a', db));
    expect(crowded.workload('ns/db').require).not.toContainEqual(limit);
    expect(crowded.workload('ns/db').prefer).toContainEqual(limit);
    expect(crowded.notes).toContain('its running pods break it');
  });

  test('of two pods that need each other, one only prefers it', async () => {
    const needing = (app, other) => pod(app, 'a', { labels: { app }, affinity: { podAffinity: near(other) } });
    const { workload, notes } = await from(a, needing('x', 'y'), needing('y', 'x'));
    expect(workload('ns/x').require).toEqual([
      { with: { 'kubernetes.io/namespace': ['ns'], app: ['y'] }, per: 'node' },
    ]);
    expect(workload('ns/y').require).toEqual([]);
    expect(notes).toContain('closes a cycle');
  });

  test('a host port is taken once on a node', async () => {
    const { workload } = await from(a, pod('p', 'a', { containers: [{ ports: [{ hostPort: 80 }] }] }));
    expect(workload('ns/p').require).toEqual([
      { limit: 1, per: 'node' },
      { apart: { 'port/TCP/80': [''] }, per: 'node' },
    ]);
  });

  test('what a dump cannot say is listed', async () => {
    const { notes } = await from(
      a,
      { kind: 'Service' },
      pod('p', 'a', { volumes: [{ persistentVolumeClaim: {} }], schedulerName: 'volcano' }),
    );
    expect(notes.split('\n')).toEqual(
      [/"Service"/, /claims volumes/, /volcano/].map((text) => expect.stringMatching(text)),
    );
  });
});

test.each([
  ['cut short', dump(a).slice(0, 60), /^line 5, column \d+: not valid JSON/],
  ['in YAML', 'kind: List\nitems: []\n', /^line 1, column 1: not valid JSON/],
  ['nested deep', '['.repeat(200_000), /not valid JSON/],
  ['of one node', JSON.stringify(a), /items: is required/],
  ['of pods alone', dump(pod('p', 'a')), /holds no node/],
  ['with a wrong field', dump(a, pod('p', 'a', { priority: 'high' })), /^items\[1\]: spec.priority: must be a number/],
  [
    'with a wrong quantity',
    dump(a, pod('p', 'a', { overhead: { memory: '4GB' } })),
    /^items\[1\], pod ns\/p: memory: .*"4Gi"/,
  ],
])('a file %s is refused', (_, text, message) => expect(imported('kubernetes', text)).rejects.toThrow(message));
