import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { expect, onTestFinished, test } from 'vitest';
import { snapshot } from '../../src/cluster/snapshot.ts';
import { FileLedger } from '../../src/ledger/file.ts';
import { clearUntrusted, filesIn, markInUse } from '../../src/projector/store/durability.ts';
import { recover } from '../../src/worker/recovery.ts';
import { fold } from '../faults/judge.ts';
import { post } from '../faults/processes.ts';
import { quiet } from '../kafka/backend.ts';
import { startServe } from '../support/serve.ts';
import { FORMATS, fixture } from './fixture.ts';

async function loadDump(directory, dump) {
  await clearUntrusted(directory);
  const client = await PGlite.create(filesIn(directory));
  await client.exec(dump).finally(() => client.close());
  await markInUse(directory);
}

test.each(FORMATS)('the snapshot of %s gives the state of the whole ledger, or is passed over', async (format) => {
  const { data, lines } = fixture(format);
  const ledger = await FileLedger.open(data);
  onTestFinished(() => ledger.close());
  const { worker } = await recover(ledger, 0, quiet, new AbortController().signal);
  const spelt = (clusters) => clusters.map((cluster) => [...snapshot(cluster)].sort());
  expect(spelt(fold([], worker))).toEqual(spelt(fold(lines)));
});

test.each(FORMATS)('serve opens the ledger and the database of %s whole, and goes on', async (format) => {
  const { data, lines, dump } = fixture(format);
  await loadDump(join(data, 'postgres'), dump);
  const server = await startServe({ data });
  const entries = lines.map((line) => JSON.parse(line)).filter(({ cluster }) => cluster === 'default');

  const commands = await (await fetch(`${server.url}/v1/clusters/default/commands`)).json();
  const issued = entries.flatMap(({ steps = [] }) => steps.filter(({ sequence }) => sequence));
  expect(commands.map(({ id, data }) => [id, data])).toEqual(issued.map(({ id, data }) => [id, data]));

  const envelope = { specversion: '1.0', subject: 'default' };
  const again = { ...envelope, ...entries.find(({ event }) => event?.type === 'node.failed').event };
  const fresh = { ...envelope, id: 'new', source: 'test', type: 'node.failed', data: { node: 'n3' } };
  expect((await post(server.url, [again, fresh])).map(({ status }) => status)).toEqual(['repeated', 'accepted']);

  const down = await server.allot(['sql', '--json', "select node from nodes where state = 'down'"]);
  expect(JSON.parse(down.stdout)).toEqual([{ node: 'n3' }]);
  const { position, hash } = entries.at(-1);
  const verified = await server.allot(['verify', '--anchor', `default:${position}:${hash}`]);
  expect(verified.stdout).toMatch(/^Sound: .*Postgres agrees with the ledger/s);
  expect(server.seen.stderr).not.toContain('again from the ledger');
});
