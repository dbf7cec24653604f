import fastify from 'fastify';
import { expect, onTestFinished, test } from 'vitest';
import { slowAnswer } from '../../src/http/slow-answer.ts';

async function ask(answer) {
  const app = fastify({ forceCloseConnections: true }).get('/', (_, reply) => slowAnswer(reply, answer(), 5));
  onTestFinished(() => app.close());
  return fetch(await app.listen({ host: '127.0.0.1', port: 0 }));
}

test('a quick answer is plain, and a quick failure has its status', async () => {
  expect(await (await ask(async () => ({ rows: 1 }))).text()).toBe('{"rows":1}');
  expect((await ask(() => Promise.reject(new Error('down')))).status).toBe(500);
});

test('a slow answer begins before it is known, and is still JSON', async () => {
  let finish = (_) => {};
  const response = await ask(
    () =>
      new Promise((resolve) => {
        finish = resolve;
      }),
  );
  finish({ rows: 1 });
  expect(await response.json()).toEqual({ rows: 1 });
});

test('a late failure is never taken for an answer', async () => {
  let fail = (_) => {};
  const response = await ask(
    () =>
      new Promise((_, reject) => {
        fail = reject;
      }),
  );
  fail(new Error('down'));
  await expect(response.text()).rejects.toThrow();
});
