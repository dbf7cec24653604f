import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { importCluster } from '../../src/importers/importers.ts';

export const fixturePath = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
export const fixture = (name) => readFileSync(fixturePath(name), 'utf8');

/** An import as a user gets it, through JSON, with ways to look things up. */
export async function imported(system, text) {
  const { events, notes } = JSON.parse(JSON.stringify(await importCluster(system, text, { thaw: true })));
  const all = (wanted) => events.filter(({ type }) => type === wanted).map(({ data }) => data);
  return {
    events,
    notes: notes.join('\n'),
    all,
    node: (name) => all('node.joined').find(({ node }) => node === name),
    workload: (name) => all('deploy.requested').find(({ workload }) => workload === name),
    /** `replica@node`, with a star for a primary. */
    running: all('replica.observed').map(
      ({ replica, role, node }) => `${replica}${role === 'primary' ? '*' : ''}@${node}`,
    ),
  };
}
