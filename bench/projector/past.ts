// Reading the past from PostgreSQL on a long history, beside a tenth of it.
// Arguments: [ENTRIES]
import { FileLedger } from '../../src/ledger/file.ts';
import { inTurns, millisOf, report, written } from '../rig/figures.ts';
import { churning } from '../rig/fleets.ts';
import { writeDirectory } from '../rig/ledgers.ts';
import { withClient, withDatabase } from '../rig/servers.ts';
import { withProjected } from './projecting.ts';

const ENTRIES = Number(process.argv[2] ?? 2_000_000);
const READS = 41;

/** The two reads, each at a time that the round picks from the later half of the history. */
function readsOf(client, projection, { from, to }) {
  let rows = [];
  async function placements(round) {
    const at = new Date(from + ((to - from) * (round + READS - 1)) / (2 * READS));
    ({ rows } = await client.query(`select replica from allot.placements_at('default', $1)`, [at]));
    if (rows.length < 3000) throw new Error(`only ${rows.length} placements at ${at.toISOString()}`);
  }
  async function history() {
    const { replica } = rows[rows.length >> 1];
    const { commands } = await projection.history({ cluster: 'default', replica });
    if (commands.length === 0) throw new Error(`${replica} has no history`);
  }
  return [placements, history].map((read) => (round) => millisOf(() => read(round)));
}

async function withHistory(most, work) {
  const made = await writeDirectory(churning(), most);
  const ledger = await FileLedger.open(made.directory);
  await withDatabase((url) =>
    withProjected(ledger, made.entries, { url }, ({ projection }) =>
      withClient(url, async (client) => {
        await client.query('analyze');
        await work(readsOf(client, projection, made));
      }),
    ),
  ).finally(() => ledger.close());
}

await withHistory(ENTRIES / 10, (short) =>
  withHistory(ENTRIES, async (long) => {
    const [placements, history, ...tenth] = await inTurns(READS, [...long, ...short]);
    const beside = (ms) => ['a tenth of the history', ms];
    report(`placements_at, ${written(ENTRIES)} entries`, placements, 'ms', beside(tenth[0]));
    report(`one replica's history, ${written(ENTRIES)} entries`, history, 'ms', beside(tenth[1]));
  }),
);
