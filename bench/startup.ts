// What the command line costs before it does anything, and for a small simulation.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inTurns, report } from './rig/figures.ts';
import { deploy, joins } from './rig/fleets.ts';
import { ALLOT, runNode, scratchDirectory } from './rig/processes.ts';

const file = join(scratchDirectory(), 'small.json');
const events = [...joins(6), deploy('web', { replicas: 6 }), ['node.failed', { node: 'n0' }]];
const minute = (i) => new Date(Date.UTC(2030, 0, 1, 0, i));
writeFileSync(file, JSON.stringify(events.map(([type, data], i) => ({ type, time: minute(i), data }))));

const commands = [
  ['-e', '0'],
  [ALLOT, '--help'],
  [ALLOT, 'simulate', file],
];
const measures = commands.map((args) => () => runNode(args).cpuMs);
const [bare, help, simulate] = await inTurns(31, measures);
report('allot --help', help, 'CPU ms', ['node -e 0', bare]);
report('allot simulate, 6 nodes and a failure', simulate, 'CPU ms', ['node -e 0', bare]);
