import { pino } from 'pino';
import { Registry } from 'prom-client';
import { onTestFinished, vi } from 'vitest';
import { openBackend } from '../../src/cli/backend.ts';
import { read } from '../../src/kafka/reader.ts';

export const quiet = pino({ level: 'silent' });

export async function recordsIn(connection, suffix, partition = 0) {
  const all = [];
  for await (const { records } of read(connection, { topic: connection.name(suffix), partition }, 0)) {
    for (const record of records) all.push(record);
  }
  return all;
}

/** A worker in this process, stopped when the test ends. */
export async function startWorker(kafka) {
  const backend = await openBackend({ kafka }, '', quiet);
  const stopping = new AbortController();
  const service = backend.work({ log: quiet, metrics: new Registry(), stopping: stopping.signal });
  const stop = () => {
    stopping.abort();
    return service.done.finally(backend.close);
  };
  onTestFinished(stop);
  await Promise.race([service.done, vi.waitUntil(service.isReady, { timeout: 60_000 })]);
  return { ...backend, stop };
}

let count = 0;
export const event = (type, data, subject = 'default') => ({
  specversion: '1.0',
  id: `e${++count}`,
  source: 'test',
  subject,
  type,
  data,
});

export const joined = (node, subject) => event('node.joined', { node, capacity: { cpu: 8 } }, subject);
