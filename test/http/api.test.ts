import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { beforeAll, describe, expect, test } from 'vitest';
import { AllotClient } from '../../src/client/index.ts';
import { status as statusSchema } from '../../src/contract/api/status.ts';
import { LIMITS } from '../../src/contract/limits.ts';
import { startServe } from '../support/serve.ts';
import { call, event, joined } from './requests.ts';

let serve: Awaited<ReturnType<typeof startServe>>;
beforeAll(async () => {
  serve = await startServe({ env: { NODE_OPTIONS: '--max-old-space-size=400' } });
});

const post = (body, headers) => call(serve.url, '/v1/events', { body, headers });
const get = (path) => call(serve.url, path);
const ledger = () =>
  readFileSync(join(serve.data, 'ledger.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

describe('events', () => {
  test('structured: it is in the file when the answer comes, and a repeat changes nothing', async () => {
    const sent = joined('a', 'structured');
    const headers = { 'content-type': 'application/cloudevents+json; charset=utf-8' };
    expect(await post(sent, headers)).toMatchObject({ status: 200, body: { status: 'accepted', position: 2 } });
    expect(ledger().findLast(({ kind }) => kind === 'event')).toMatchObject({
      event: { id: sent.id },
      origin: { via: 'http' },
    });
    expect(await post(`\uFEFF${JSON.stringify(sent)}`)).toMatchObject({ status: 200, body: { status: 'repeated' } });
    const other = await post({ ...sent, data: { ...sent.data, node: 'b' } });
    expect(other).toMatchObject({ status: 422, body: { status: 'rejected', reason: 'conflict' } });
  });

  test('binary: headers are decoded, and extensions kept', async () => {
    const { data, ...attributes } = {
      ...joined('a'),
      subject: 'Euro%20%E2%82%AC',
      id: '"a \\"b\\""',
      traceparent: '00-1',
    };
    const headers = Object.fromEntries(Object.entries(attributes).map(([name, value]) => [`ce-${name}`, value]));
    expect((await post(data, headers)).body).toMatchObject({ status: 'accepted', cluster: 'Euro €', id: 'a "b"' });
    expect(ledger().findLast(({ kind }) => kind === 'event').event.extensions).toEqual({ traceparent: '00-1' });
    expect((await post(data, { ...headers, 'ce-id': '%C0%A0' })).body.detail).toContain('ce-id');
    const empty = { ...headers, 'ce-id': '2', 'ce-type': 'rebalance.requested' };
    expect((await call(serve.url, '/v1/events', { method: 'POST', headers: empty })).body.status).toBe('accepted');
  });

  test('batch: the events around a bad one take effect', async () => {
    const bad = [
      event('deploy.requested', { workload: 'w', replicas: 1e9 }, 'batch'),
      event('deploy.requested', { workload: 'w', payload: 'x'.repeat(LIMITS.eventBytes) }, 'batch'),
      event('deploy.requested', { workload: 'w', payload: 'DEEP' }, 'batch'),
      event('node.failed', { node: 'a\0\ud800' }, 'batch'),
      null,
    ];
    const text = JSON.stringify([joined('a', 'batch'), ...bad, joined('b', 'batch')]);
    const body = text.replace('"DEEP"', `${'['.repeat(1e5)}${']'.repeat(1e5)}`);
    const answer = await post(body, { 'content-type': 'application/cloudevents-batch+json' });
    expect(answer.body.map(({ status }) => status)).toEqual(['accepted', ...bad.map(() => 'rejected'), 'accepted']);
    expect((await get('/v1/clusters/batch/status')).body.totals.nodes).toBe(2);
  });

  const most = LIMITS.requestBytes;
  test.each([
    ['not JSON', '{"a":', {}, 400, 'not JSON'],
    ['not UTF-8', Buffer.from('{"a":"\xff"}', 'latin1'), {}, 400, 'not UTF-8'],
    ['empty', '', {}, 400, 'empty'],
    ['a form', '{}', { 'content-type': 'text/plain' }, 415, 'must be JSON'],
    ['a batch that is no array', '{}', { 'content-type': 'application/cloudevents-batch+json' }, 400, 'array'],
    ['too long, before it is sent', '', { 'content-length': 1e12 }, 413, `limit is ${most}`],
    ['too many events', `[${'{},'.repeat(most / 3 - 2)}{}]`, {}, 413, `limit is ${LIMITS.eventsInRequest}`],
    ['nothing but depth', '['.repeat(most), {}, 400, 'not JSON'],
  ])('%s is refused, and recorded nowhere', async (_, body, headers, status, detail) => {
    const before = ledger().length;
    expect(await post(body, headers)).toMatchObject({
      status,
      body: { status, detail: expect.stringContaining(detail) },
    });
    expect(ledger()).toHaveLength(before);
  });
});

describe('commands', () => {
  const cluster = 'a/b ü';
  const path = `/v1/clusters/${encodeURIComponent(cluster)}/commands`;
  const client = () => new AllotClient({ url: serve.url, cluster });

  test('a long poll waits, even for a cluster to begin', async () => {
    const waiting = client().commands({ node: 'n2', waitSeconds: 30 });
    expect((await get(path)).body).toEqual([]);
    await post([joined('n1', cluster), joined('n2', cluster)]);
    await client().publish([{ type: 'deploy.requested', data: { workload: 'w', replicas: 4 } }]);
    expect(await waiting).toMatchObject(Array(2).fill({ type: 'start', subject: cluster, data: { node: 'n2' } }));
  });

  test('after, limit, state, type and id narrow them', async () => {
    const all = await client().commands();
    expect(all.map(({ sequence }) => Number(sequence))).toEqual([1, 2, 3, 4]);
    await client().publish([{ type: 'command.succeeded', data: { command: all[1].id } }]);
    expect(await client().commands({ after: all[0].sequence, limit: 2 })).toEqual(all.slice(1, 3));
    expect(await client().commands({ state: 'open' })).toEqual(all.toSpliced(1, 1));
    expect(await client().commands({ state: 'open', id: [all[3].id, all[1].id, all[0].id] })).toEqual([all[0], all[3]]);
    expect(await client().commands({ type: ['stop', 'move'] })).toEqual([]);
  });

  test.each([
    ['after=x', 'after: must be a whole number'],
    ['state=closed', 'state: must be "open"'],
    ['wait=soon', 'is not a duration'],
    ['limt=1', 'did you mean "limit"?'],
    ['id=1', 'id needs state=open'],
  ])('%s is refused', async (query, detail) =>
    expect(await get(`${path}?${query}`)).toMatchObject({
      status: 400,
      body: { detail: expect.stringContaining(detail) },
    }),
  );
});

test('status has the described shape, and what is unknown says what exists', async () => {
  const { body } = await get('/v1/clusters/batch/status?at=2');
  expect(statusSchema.parse(body)).toMatchObject({ position: 2, totals: { nodes: 1 } });
  expect(await get('/v1/clusters/bach/status')).toMatchObject({ status: 404, body: { detail: /"batch"/ } });
  for (const at of ['0', '999', '2001-01-01T00:00:00Z']) {
    expect((await get(`/v1/clusters/batch/status?at=${at}`)).body.detail).toContain('runs from position 1');
  }
  expect((await get('/v1/clusters/batch/status?at=noon')).status).toBe(400);
  expect((await get('/v1/clusters/%E0/status')).status).toBe(400);
});

test('it describes itself, and counts its requests', async () => {
  const { body } = await get('/v1/specs/openapi.json');
  expect(await new Validator().validate(body)).toEqual({ valid: true });
  expect(Object.keys(body.paths)).toContain('/v1/clusters/{cluster}/commands');
  expect((await get('/metrics')).body).toMatch(
    /allot_http_request_duration_seconds_count{route="\/v1\/events",status="422"} 1/,
  );
});

test('every endpoint describes its answer, and those of the auditor keep to that', async () => {
  const { paths } = (await get('/v1/specs/openapi.json')).body;
  const contentOf = (path) => (paths[path].get ?? paths[path].post).responses[200].content;
  expect(Object.keys(paths).filter((path) => !contentOf(path))).toEqual([]);
  await expect.poll(async () => (await get('/v1/clusters/default/history')).status, { timeout: 60_000 }).not.toBe(503);
  const clusters = (await get('/v1/clusters')).body.map(({ cluster }) => encodeURIComponent(cluster));
  for (const path of ['/v1/clusters/{cluster}/history', '/v1/comparison']) {
    const fits = new Ajv2020({ strict: false }).compile(contentOf(path)['application/json'].schema);
    for (const cluster of clusters) {
      fits((await get(path.replace('{cluster}', cluster))).body);
      expect(fits.errors, path).toBeNull();
    }
  }
});

test('SIGTERM ends a long poll, and a restart gives the same commands', async () => {
  const options = { cluster: 'a/b ü' };
  const before = await new AllotClient({ ...options, url: serve.url }).commands();
  const waiting = get('/v1/clusters/none/commands?wait=60');
  await get('/v1/clusters');
  expect((await serve.stop()).status).toBe(0);
  expect((await waiting).body).toEqual([]);
  const again = await startServe({ data: serve.data });
  expect(await new AllotClient({ ...options, url: again.url }).commands()).toEqual(before);
});
