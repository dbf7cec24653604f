import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { cloudEvent } from '../rig/fleets.ts';
import { writeDirectory } from '../rig/ledgers.ts';
import { start } from '../rig/processes.ts';

export const EMBEDDED = { KAFKA_BROKERS: '', DATABASE_URL: '' };

/** A GET, or with a body a POST. `fetch` would add more of its own than a small answer costs. */
export async function call(url, body) {
  const options = body && { method: 'POST', headers: { 'content-type': 'application/json' } };
  const response = await new Promise((resolve, reject) => {
    request(url, options, resolve).on('error', reject).end(JSON.stringify(body));
  });
  const answer = await json(response);
  if (response.statusCode !== 200) throw new Error(`${url}: ${response.statusCode} ${JSON.stringify(answer)}`);
  return answer;
}

export async function publish({ url }, events) {
  const receipts = await call(`${url}/v1/events`, events.map(cloudEvent));
  const refused = receipts.find(({ status }) => status !== 'accepted');
  if (refused) throw new Error(JSON.stringify(refused));
}

/** An embedded `allot serve` that has these events behind it, every command answered, and nothing left to do. */
export async function serving(events) {
  const { directory } = await writeDirectory(events);
  const server = await start('serve', EMBEDDED, ['--data', directory]);
  await server.rest();
  return server;
}
