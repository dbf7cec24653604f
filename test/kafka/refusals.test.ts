// Logins at a stand-in broker, which knows as much of the protocol as they need.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Link } from '../../src/kafka/link.ts';
import { refusal } from '../../src/kafka/refusals.ts';
import { quiet } from './backend.ts';

const API = { metadata: 3, saslHandshake: 17, versions: 18, saslAuthenticate: 36 };
const SASL_AUTHENTICATION_FAILED = 58;

const int16 = (number) => Buffer.of(number >> 8, number);
const int32 = (number) => Buffer.concat([int16(0), int16(number)]);
const string = (text) => Buffer.concat([int16(text.length), Buffer.from(text)]);

/** The error of a login whose last step the broker meets with `atLogin`. */
async function login(mechanism, atLogin) {
  const server = createServer((socket) => {
    socket.on('error', () => {});
    socket.on('data', (request) => {
      const reply = (...fields) => {
        const body = Buffer.concat([request.subarray(8, 12), ...fields]);
        socket.write(Buffer.concat([int32(body.length), body]));
      };
      const versions = Object.values(API).flatMap((key) => [key, 0, 1].map(int16));
      const key = request.readInt16BE(4);
      if (key === API.versions) reply(int16(0), int32(versions.length / 3), ...versions, int32(0));
      else if (key === API.saslHandshake) reply(int16(0), int32(1), string(mechanism.toUpperCase()));
      else atLogin(socket, reply);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const sasl = { mechanism, username: 'user', password: 'password' };
  const link = new Link({ brokers: [`127.0.0.1:${server.address().port}`], sasl }, quiet);
  onTestFinished(() => {
    link.close();
    server.close();
  });
  return link.cluster('any').catch((error) => error);
}

test.each([
  ['plain', 'end'],
  ['scram-sha-512', 'resetAndDestroy'],
])('a broker that goes down during a %s login has refused nothing', async (mechanism, cut) => {
  const error = await login(mechanism, (socket) => socket[cut]());
  expect(error.message).toMatch(/authentication failed/);
  expect(refusal(error)).toBeUndefined();
});

test('a wrong password is a refusal', async () => {
  const error = await login('plain', (_socket, reply) =>
    reply(int16(SASL_AUTHENTICATION_FAILED), string('Invalid password'), int32(0), Buffer.alloc(8)),
  );
  expect(refusal(error).message).toMatch(/Invalid password; check KAFKA_SASL_MECHANISM/);
});
