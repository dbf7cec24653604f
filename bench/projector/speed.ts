// The projector, live and rebuilding: from Kafka into PostgreSQL beside bare `unnest`, and from a file into PGlite.
// Arguments: [filling | churning | embedded]
import { join } from 'node:path';
import { readSettings } from '../../src/cli/settings.ts';
import { openKafka } from '../../src/kafka/kafka.ts';
import { FileLedger } from '../../src/ledger/file.ts';
import { median, millisOf, report } from '../rig/figures.ts';
import { churning, filling } from '../rig/fleets.ts';
import { writeDirectory, writeLedger } from '../rig/ledgers.ts';
import { withClient, withDatabase, withServers } from '../rig/servers.ts';
import { sameRows, twoRows } from './floor.ts';
import { log, withProjected } from './projecting.ts';

const ENTRIES = 200_000;
const RUNS = 3;

const timesOf = (ledger, entries, store) =>
  withProjected(ledger, entries, store, async ({ projection, ms }) => ({
    live: ms,
    rebuilding: await millisOf(() => projection.rebuild(() => {})),
  }));

function onServers(name, history) {
  return withServers(async (environment) => {
    const { ledger, close } = await openKafka(readSettings({ ...process.env, ...environment }).kafka, log);
    const { entries, events } = await writeLedger(ledger, history, ENTRIES);
    const runs = [];
    while (runs.length < RUNS) {
      const bare = await withDatabase((url) => withClient(url, (client) => twoRows(client, ledger)));
      const same = await withDatabase((url) => sameRows(url, ledger));
      runs.push({ bare, same, ...(await withDatabase((url) => timesOf(ledger, entries, { url }))) });
    }
    await close();
    const rate = (way) => (1000 * events) / median(runs.map((run) => run[way]));
    for (const way of ['live', 'rebuilding']) {
      report(`${name}, ${way}`, rate(way), 'events/s', ['bare unnest, two rows an event', rate('bare')]);
      report(`${name}, ${way}`, rate(way), 'events/s', ['bare unnest, the same rows', rate('same')]);
    }
  });
}

async function embedded() {
  const { directory, entries, events } = await writeDirectory(filling(5000));
  const ledger = await FileLedger.open(directory);
  const times = await timesOf(ledger, entries, { directory: join(directory, 'postgres') });
  for (const way in times) report(`filling, ${way}, embedded`, (1000 * events) / times[way], 'events/s');
  await ledger.close();
}

const PARTS = {
  filling: () => onServers('filling', filling(5000)),
  churning: () => onServers('churning', churning()),
  embedded,
};
for (const part of process.argv[2] ? [process.argv[2]] : Object.keys(PARTS)) await PARTS[part]();
