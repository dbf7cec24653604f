import { Argument, type Command } from 'commander';
import { InputError } from '../../contract/errors.ts';
import { check, name } from '../../contract/fields.ts';
import { importCluster, SYSTEMS, type System } from '../../importers/importers.ts';
import { ImportError } from '../../importers/transcript.ts';
import { nameOf, readText } from '../files.ts';
import { counted, note, print } from '../text.ts';

const SOURCES = `
The file is the output of:
  pacemaker   cibadmin --query
  ganeti      hscan -L (it writes LOCAL.data)
  kubernetes  kubectl get nodes,pods -A -o json

The events go to stdout, and what could not be carried over to stderr.`;

async function run(system: System, path: string, { thaw, cluster }: { thaw?: boolean; cluster?: string }) {
  const subject = check(name.optional(), cluster);
  if (!subject.ok) throw new InputError(`--cluster ${subject.message}`);
  const { events, notes } = await importCluster(system, await readText(path), { thaw }).catch((error) => {
    throw error instanceof ImportError ? new InputError(`${nameOf(path)}: ${error.message}`) : error;
  });
  await print(events.map(({ type, data }) => JSON.stringify({ type, subject: subject.value, data })));
  for (const line of notes) note(`${nameOf(path)}: ${line}`);
  const count = (wanted: string) => events.filter(({ type }) => type === wanted).length;
  const found = [
    counted(count('node.joined'), 'node'),
    counted(count('deploy.requested'), 'workload'),
    counted(count('replica.observed'), 'replica'),
    counted(notes.length, 'note'),
  ];
  note(`${found.join(', ')}. The events leave the cluster ${thaw ? 'thawed' : 'frozen; --thaw lets allot act on it'}.`);
}

export function declare(command: Command) {
  command
    .addArgument(new Argument('<system>', 'what wrote the file').choices(SYSTEMS))
    .argument('<file>', 'the file, or - for standard input')
    .option('--thaw', 'end with an event that thaws the cluster')
    .option('--cluster <name>', 'name this cluster in every event')
    .addHelpText('after', SOURCES)
    .action(run);
}
