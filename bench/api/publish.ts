// Publishing over HTTP, embedded and on servers, beside a bare server that appends each body to a file and syncs it.
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { inTurns, many, millisOf, report } from '../rig/figures.ts';
import { joins } from '../rig/fleets.ts';
import { scratchDirectory, start } from '../rig/processes.ts';
import { withServers } from '../rig/servers.ts';
import { EMBEDDED, publish } from './serving.ts';

const NODES = joins(1000);
const LOADS = [
  { name: '32 senders of single events', senders: 32, requests: 100, events: 1 },
  { name: '4 senders of batches of 1,000', senders: 4, requests: 5, events: 1000 },
];

async function startFloor() {
  const file = await open(join(scratchDirectory(), 'bodies'), 'a');
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const receipts = JSON.parse(body).map(({ id }) => ({ status: 'accepted', id }));
    await file.write(body);
    await file.datasync();
    response.end(JSON.stringify(receipts));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}` };
}

async function rateOf(server, { senders, requests, events }) {
  async function send(sender) {
    const from = events === 1 ? sender : 0;
    for (let i = 0; i < requests; i++) await publish(server, NODES.slice(from, from + events));
  }
  const ms = await millisOf(() => Promise.all(many(senders, send)));
  await server.rest?.();
  return (1000 * senders * requests * events) / ms;
}

async function measure(mode, server, floor) {
  await server.rest();
  const both = (take) => [server, floor].map((one) => () => take(one));
  const [ms, bareMs] = await inTurns(
    501,
    both((one) => millisOf(() => publish(one, NODES.slice(0, 1)))),
  );
  report(`${mode}, one event`, ms, 'ms', ['a bare synced append', bareMs]);
  for (const load of LOADS) {
    const [rate, bareRate] = await inTurns(
      3,
      both((one) => rateOf(one, load)),
    );
    report(`${mode}, ${load.name}`, rate, 'events/s', ['a bare synced append', bareRate]);
  }
  await server.stop();
}

const floor = await startFloor();
await measure('embedded', await start('serve', EMBEDDED, ['--data', scratchDirectory()]), floor);
await withServers(async (environment) => measure('on servers', await start('serve', environment), floor));
