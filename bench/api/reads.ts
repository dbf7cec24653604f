// `status`, `explain`, `plan` and `sql` on a large cluster beside one of 100 nodes, over HTTP and on the command line.
// An event about an empty node comes before each call, so no answer can be one that was kept.
// Arguments: [NODES]
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inTurns, millisOf, report, written } from '../rig/figures.ts';
import { cloudEvent, deploy, filling } from '../rig/fleets.ts';
import { ALLOT, runNode, scratchDirectory } from '../rig/processes.ts';
import { call, publish, serving } from './serving.ts';

const NODES = Number(process.argv[2] ?? 5000);
/** For the projector to store that event. */
const PAUSE_MS = 100;
const QUERY = "select node from placements where cluster = 'default' and workload = 'w7'";

function planned(event) {
  const [body, file] = [[cloudEvent(event)], join(scratchDirectory(), 'events.json')];
  writeFileSync(file, JSON.stringify(body));
  return { path: 'clusters/default/plan', body, args: ['plan', file] };
}

const READS = {
  status: { path: 'clusters/default/status', args: ['status'] },
  'explain a workload': { path: 'clusters/default/explain?name=w7', args: ['explain', 'w7'] },
  'explain a replica': { path: 'clusters/default/explain?name=w7/0', args: ['explain', 'w7/0'] },
  'explain a workload that waits': { path: 'clusters/default/explain?name=huge', args: ['explain', 'huge'] },
  'plan a deploy': planned(deploy('new')),
  'plan a failure': planned(['node.failed', { node: 'n7' }]),
  "sql, a workload's placements": { path: 'sql', body: { query: QUERY }, args: ['sql', QUERY] },
};

const servers = [await serving(filling(NODES)), await serving(filling(100))];
for (const server of servers) await publish(server, [deploy('huge', { replicas: 1, resources: { memory: '1Ti' } })]);
let changes = 0;

async function compare(what, rounds, read) {
  const measures = servers.map((server) => async () => {
    await publish(server, [['node.joined', { node: 'empty', capacity: {}, labels: { changes: changes++ } }]]);
    await sleep(PAUSE_MS);
    return millisOf(() => read(server));
  });
  const [large, small] = await inTurns(rounds, measures);
  report(what, large, 'ms', ['100 nodes', small]);
}

const cold = await millisOf(() => call(`${servers[0].url}/v1/${READS['explain a workload'].path}`));
report(`the first explain or plan on ${written(NODES)} nodes`, cold, 'ms');
for (const [name, { path, body, args }] of Object.entries(READS)) {
  await compare(`${name}, HTTP`, 31, ({ url }) => call(`${url}/v1/${path}`, body));
  await compare(`${name}, command line`, 9, ({ url }) => runNode([ALLOT, ...args], { ALLOT_URL: url }));
}
await Promise.all(servers.map((server) => server.stop()));
