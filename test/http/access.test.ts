import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { parseTokens } from '../../src/http/access.ts';
import { ROUTES } from '../../src/http/routes/all.ts';
import { Throttle } from '../../src/http/throttle.ts';
import { allot, scratchDirectory, scratchFile, startServe } from '../support/serve.ts';
import { call, event, joined } from './requests.ts';

const guarded = ROUTES.filter(({ scope }) => scope !== 'none').map(({ method, path }) => [
  method,
  path.replace(':cluster', 'default'),
]);

describe('without tokens', () => {
  let url: string;
  beforeAll(async () => {
    ({ url } = await startServe());
  });

  test('it will not listen beyond loopback', async () => {
    const { status, stderr } = await allot(['serve', '--host', '0.0.0.0', '--port', '0', '--data', scratchDirectory()]);
    expect([status, stderr]).toEqual([1, expect.stringContaining('set ALLOT_TOKENS')]);
  });

  test.each([
    { host: 'site.example' },
    { host: '127.0.0.1.site.example' },
    { origin: 'https://site.example' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { 'sec-fetch-site': 'cross-site' },
    { 'sec-fetch-site': 'same-site' },
  ])('a request with %j can neither read nor write', async (headers) => {
    for (const [method, path] of guarded) {
      const answer = await call(url, path, { method, headers, body: method === 'POST' ? joined('a') : undefined });
      expect([path, answer.status, answer.headers['access-control-allow-origin']]).toEqual([path, 403, undefined]);
    }
    expect((await call(url, '/v1/clusters')).body).toEqual([]);
  });

  test('its own page can', async () => {
    const host = `localhost:${new URL(url).port}`;
    const headers = { host, origin: `http://${host}`, 'sec-fetch-site': 'same-origin' };
    expect((await call(url, '/v1/events', { headers, body: joined('a') })).status).toBe(200);
  });
});

describe('with tokens', () => {
  const secret = (scope) => `secret-of-the-${scope}-token`;
  const as = (scope) => ({ authorization: `Bearer ${secret(scope)}` });
  let serve: Awaited<ReturnType<typeof startServe>>;
  beforeAll(async () => {
    const lines = ['read', 'publish', 'execute', 'admin'].map((scope) => `${scope}r:${scope}:${secret(scope)}`);
    const file = scratchFile('tokens', `\uFEFF# who, what, secret\r\n${lines.join('\r\n')}\r\n`);
    serve = await startServe({ env: { ALLOT_TOKENS_FILE: file } });
  });

  test('only probes and descriptions need none', async () => {
    for (const [method, path] of guarded) {
      for (const headers of [{}, as('unknown')])
        expect((await call(serve.url, path, { method, headers })).status).toBe(401);
    }
    expect((await call(serve.url, '/healthz', { headers: { host: 'api:7411' } })).status).toBe(200);
  });

  const answer = () => event('command.succeeded', { command: 'x' });
  test.each([
    ['an event', '/v1/events', () => [joined('a')], ['publish', 'admin']],
    ['an answer', '/v1/events', () => [answer()], ['execute', 'admin']],
    ['both at once', '/v1/events', () => [answer(), joined('a')], ['admin']],
    ['commands', '/v1/clusters/default/commands', () => undefined, ['read', 'execute', 'admin']],
    ['status', '/v1/clusters/default/status', () => undefined, ['read', 'admin']],
  ])('%s', async (_, path, body, allowed) => {
    for (const scope of ['read', 'publish', 'execute', 'admin']) {
      const { status } = await call(serve.url, path, { headers: as(scope), body: body() });
      expect([scope, status]).toEqual([scope, allowed.includes(scope) ? 200 : 403]);
    }
  });

  test('the ledger names the actor, and no secret is written anywhere', async () => {
    const sent = await serve.allot(['send', 'node.cordoned', 'node=a'], { env: { ALLOT_TOKEN: secret('publish') } });
    const refused = await serve.allot(['status'], { env: { ALLOT_TOKEN: secret('publish') } });
    expect([sent.status, refused.status]).toEqual([0, 1]);
    const ledger = readFileSync(join(serve.data, 'ledger.jsonl'), 'utf8');
    expect(ledger).toMatch(/node\.cordoned.*"actor":"publishr"/);
    expect(ledger + serve.seen.stderr + refused.stderr).not.toContain('secret-of');
  });
});

test.each([
  ['a:read:hunter2', 'token 1 needs a secret of at least 16'],
  ['a:read:hunter2hunter2hunter2,hunter2hunter2hunter2', 'token 2 must look like'],
  ['a:write:hunter2hunter2hunter2', 'unknown scope'],
  ['a:read:hunter2hunter2hunter2,b:admin:hunter2hunter2hunter2', 'same secret'],
  ['# none\n', 'holds none'],
])('the token list %j is refused without being quoted', (list, message) => {
  expect(() => parseTokens(list)).toThrow(message);
  expect(() => parseTokens(list)).not.toThrow('hunter2');
});

test('each actor has a rate of its own, and all share the room for bodies', () => {
  const throttle = new Throttle(2);
  throttle.admit('a', 0, 0);
  throttle.admit('a', 0, 0);
  expect(() => throttle.admit('a', 0, 499)).toThrow('2 requests a second');
  const release = throttle.admit('b', 64 << 20, 0);
  expect(() => throttle.admit('a', 1, 500)).toThrow('too many large requests');
  release();
  throttle.admit('a', 1, 500);
});
