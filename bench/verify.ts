// `allot verify` on a long ledger and on a tenth of it, beside a floor that only parses and hashes each line.
// Arguments: [ENTRIES]
import { hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { report, written } from './rig/figures.ts';
import { churning } from './rig/fleets.ts';
import { writeDirectory } from './rig/ledgers.ts';
import { ALLOT, runNode } from './rig/processes.ts';

const NOTE_MEMORY = `data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))`;

async function floor(path) {
  let rest = '';
  for await (const chunk of createReadStream(path, { encoding: 'utf8', highWaterMark: 1 << 20 })) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop();
    for (const line of lines) {
      JSON.parse(line);
      hash('sha256', line);
    }
  }
}

/** Gives the peak memory, in MiB, of a verify that does not decide again. */
async function measure(most) {
  const { directory, entries } = await writeDirectory(churning(), most);
  const ledger = join(directory, 'ledger.jsonl');
  const [bare, folding, deciding] = [
    [process.argv[1], '--floor', ledger],
    [ALLOT, 'verify', ledger, '--no-decide'],
    [ALLOT, 'verify', ledger],
  ].map((args) => runNode(['--import', NOTE_MEMORY, ...args]));
  const rate = ({ cpuMs }) => (1000 * entries) / cpuMs;
  const beside = ['parsing and hashing', rate(bare)];
  report(`verify --no-decide, ${written(entries)} entries`, rate(folding), '/CPU s', beside);
  report(`verify, ${written(entries)} entries`, rate(deciding), '/CPU s', beside);
  return Number(folding.notes.at(-1)) / 1024;
}

if (process.argv[2] === '--floor') await floor(process.argv[3]);
else {
  const entries = Number(process.argv[2] ?? 2_000_000);
  const [short, long] = [await measure(entries / 10), await measure(entries)];
  report('verify --no-decide, peak memory', long, 'MiB', ['a tenth of the ledger', short]);
}
