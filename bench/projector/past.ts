// Reading the past from PostgreSQL on a long history, beside a tenth of it.
// Arguments: [ENTRIES]
import { FileLedger } from '../../src/ledger/file.ts';
import { median, millisOf, report, written } from '../rig/figures.ts';
import { churning } from '../rig/fleets.ts';
import { writeDirectory } from '../rig/ledgers.ts';
import { withClient, withDatabase } from '../rig/servers.ts';
import { withProjected } from './projecting.ts';

const ENTRIES = Number(process.argv[2] ?? 2_000_000);
const READS = 41;

/** At times spread over the later half of the history. */
async function readTimes(client, projection, { from, to }) {
  await client.query('analyze');
  const [placements, history] = [[], []];
  for (let i = 0; i < READS; i++) {
    const at = new Date(from + ((to - from) * (i + READS - 1)) / (2 * READS));
    let rows = [];
    const readPlacements = async () => {
      ({ rows } = await client.query(`select replica from allot.placements_at('default', $1)`, [at]));
      if (rows.length < 3000) throw new Error(`only ${rows.length} placements at ${at.toISOString()}`);
    };
    const readHistory = async () => {
      const { replica } = rows[rows.length >> 1];
      const { commands } = await projection.history({ cluster: 'default', replica });
      if (commands.length === 0) throw new Error(`${replica} has no history`);
    };
    placements.push(await millisOf(readPlacements));
    history.push(await millisOf(readHistory));
  }
  return { placements: median(placements), history: median(history) };
}

async function measure(most) {
  const made = await writeDirectory(churning(), most);
  const ledger = await FileLedger.open(made.directory);
  return withDatabase((url) =>
    withProjected(ledger, made.entries, { url }, async ({ projection, ms, peakMiB }) => ({
      rate: (1000 * made.events) / ms,
      peakMiB,
      ...(await withClient(url, (client) => readTimes(client, projection, made))),
    })),
  ).finally(() => ledger.close());
}

const [short, long] = [await measure(ENTRIES / 10), await measure(ENTRIES)];
for (const [figure, what, unit] of [
  ['placements', 'placements_at', 'ms'],
  ['history', "one replica's history", 'ms'],
  ['rate', 'projecting', 'events/s'],
  ['peakMiB', 'peak memory while projecting', 'MiB'],
]) {
  report(`${what}, ${written(ENTRIES)} entries`, long[figure], unit, ['a tenth of the history', short[figure]]);
}
