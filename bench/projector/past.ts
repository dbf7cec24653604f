// Reading the past from PostgreSQL on a long history, beside a tenth of it. The tables are as the projector left them.
// Arguments: [ENTRIES]
import { FileLedger } from '../../src/ledger/file.ts';
import { inTurns, median, millisOf, report, written } from '../rig/figures.ts';
import { churning } from '../rig/fleets.ts';
import { writeDirectory } from '../rig/ledgers.ts';
import { withClient, withDatabase } from '../rig/servers.ts';
import { withProjected } from './projecting.ts';

const ENTRIES = Number(process.argv[2] ?? 2_000_000);
const READS = 41;
/** Each is a fifth of the history, from this share of it. The cluster is full before the first. */
const ERAS = { early: 0.1, middle: 0.4, recent: 0.8 };

/** Reads at times that the rounds spread over an era. `sizes` gets the rows of each answer. */
function readsOf({ client, projection, from, to }, era) {
  const sizes = [];
  let rows = [];
  async function placements(round) {
    const at = new Date(from + (to - from) * (era + (0.2 * round) / (READS - 1)));
    ({ rows } = await client.query(`select replica from allot.placements_at('default', $1)`, [at]));
    if (rows.length < 3000) throw new Error(`only ${rows.length} placements at ${at.toISOString()}`);
    sizes.push(rows.length);
  }
  async function history() {
    const { replica } = rows[rows.length >> 1];
    const { commands } = await projection.history({ cluster: 'default', replica });
    if (commands.length === 0) throw new Error(`${replica} has no history`);
  }
  return { sizes, measures: [placements, history].map((read) => (round) => millisOf(() => read(round))) };
}

async function withHistory(most, work) {
  const { directory, entries, from, to } = await writeDirectory(churning(), most);
  const ledger = await FileLedger.open(directory);
  await withDatabase((url) =>
    withProjected(ledger, entries, { url }, ({ projection }) =>
      withClient(url, async (client) => {
        await client.query('analyze');
        await work({ client, projection, from, to });
      }),
    ),
  ).finally(() => ledger.close());
}

async function compare(histories) {
  const beside = (figure) => ['a tenth of the history', figure];
  for (const [name, era] of Object.entries(ERAS)) {
    const [long, short] = histories.map((one) => readsOf(one, era));
    const [placements, history, ...tenth] = await inTurns(READS, [...long.measures, ...short.measures]);
    const where = `${name} in ${written(ENTRIES)} entries`;
    report(`placements_at, ${where}`, placements, 'ms', beside(tenth[0]));
    report('  its answer', median(long.sizes), 'rows', beside(median(short.sizes)));
    report(`a replica's history, ${where}`, history, 'ms', beside(tenth[1]));
  }
}

await withHistory(ENTRIES / 10, (short) => withHistory(ENTRIES, (long) => compare([long, short])));
