// The projector, live and rebuilding, beside its floors: from Kafka into PostgreSQL, and from a file into PGlite.
// Arguments: [filling | churning | embedded] [RUNS]
import { rm } from 'node:fs/promises';
import { readSettings } from '../../src/cli/settings.ts';
import { openKafka } from '../../src/kafka/kafka.ts';
import { FileLedger } from '../../src/ledger/file.ts';
import { openStore } from '../../src/projector/store/open.ts';
import { median, millisOf, report } from '../rig/figures.ts';
import { churning, filling } from '../rig/fleets.ts';
import { writeDirectory, writeLedger } from '../rig/ledgers.ts';
import { scratchDirectory } from '../rig/processes.ts';
import { withDatabase, withServers } from '../rig/servers.ts';
import { foldAlone, KEPT, sameRows, twoRows } from './floor.ts';
import { log, withProjected } from './projecting.ts';

const ENTRIES = 200_000;
const RUNS = Number(process.argv[3] ?? 3);

/** The milliseconds of each measure. `withEmpty` lends the location of a new database. */
async function timesOf(ledger, entries, withEmpty) {
  const inStore = (floor) =>
    withEmpty(async (location) => {
      const store = await openStore(location);
      return floor(store).finally(store.close);
    });
  const floors = {
    "bare unnest, two rows of an event's data": await inStore((store) => twoRows(store, ledger, KEPT.data)),
    'bare unnest, two rows with the whole entry': await inStore((store) => twoRows(store, ledger, KEPT.entry)),
    'bare unnest, the same rows': await inStore((store) => sameRows(store, ledger)),
    'the fold, with no database': await foldAlone(ledger),
  };
  const ways = await withEmpty((location) =>
    withProjected(ledger, entries, location, async ({ projection, ms }) => ({
      live: ms,
      rebuilding: await millisOf(() => projection.rebuild(() => {})),
    })),
  );
  return { floors, ways };
}

async function measure(name, ledger, { entries, events }, withEmpty) {
  const runs = [];
  while (runs.length < RUNS) runs.push(await timesOf(ledger, entries, withEmpty));
  const rates = (kind) =>
    Object.keys(runs[0][kind]).map((key) => [key, (1000 * events) / median(runs.map((run) => run[kind][key]))]);
  for (const [way, rate] of rates('ways')) {
    for (const floor of rates('floors')) report(`${name}, ${way}`, rate, 'events/s', floor);
  }
}

function onServers(name, history) {
  return withServers(async (environment) => {
    const { ledger, close } = await openKafka(readSettings({ ...process.env, ...environment }).kafka, log);
    const made = await writeLedger(ledger, history, ENTRIES);
    await measure(name, ledger, made, (work) => withDatabase((url) => work({ url }))).finally(close);
  });
}

async function embedded() {
  const made = await writeDirectory(filling(5000));
  const ledger = await FileLedger.open(made.directory);
  function withDirectory(work) {
    const directory = scratchDirectory();
    return work({ directory }).finally(() => rm(directory, { recursive: true }));
  }
  await measure('filling, embedded', ledger, made, withDirectory).finally(() => ledger.close());
}

const PARTS = {
  filling: () => onServers('filling', filling(5000)),
  churning: () => onServers('churning', churning()),
  embedded,
};
const chosen = process.argv[2];
if (chosen && !Object.hasOwn(PARTS, chosen)) throw new Error(`the parts are ${Object.keys(PARTS).join(', ')}`);
for (const part of chosen ? [chosen] : Object.keys(PARTS)) await PARTS[part]();
