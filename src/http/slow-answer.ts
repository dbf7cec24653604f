import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyReply } from 'fastify';

const BEAT_MS = 20_000;

/**
 * For JSON that may take many minutes. Proxies and clients give up on a silent connection, so it is led by spaces.
 * Once one is out the status cannot change, and a failure breaks the connection off.
 */
export async function slowAnswer(reply: FastifyReply, answer: Promise<object>, beatMs = BEAT_MS) {
  const soon = () => Promise.race([answer, sleep(beatMs, undefined, { ref: false })]);
  async function* text() {
    do yield ' ';
    while (!(await soon()));
    yield JSON.stringify(await answer);
  }
  return (await soon()) ?? reply.type('application/json').send(Readable.from(text(), { objectMode: false }));
}
