import type { Command } from 'commander';
import type { Receipt } from '../../contract/api/receipt.ts';
import { readEvent } from '../../contract/envelope.ts';
import { InputError } from '../../contract/errors.ts';
import { EVENTS } from '../../contract/events.ts';
import { withDesk } from '../desk.ts';
import { completer } from '../event-files.ts';
import { type ReadingOptions, withReadingOptions } from '../reading.ts';
import { sendAll } from '../sending.ts';
import { print, printJson, table } from '../text.ts';
import { typedEvent } from '../typed-event.ts';

const help = () => `
Examples:
  allot send node.joined node=n1 zone=a capacity.cpu=8 capacity.memory=32Gi
  allot send deploy.requested workload=web replicas=3 'require=[{"match":{"disk":"ssd"}}]'
  allot send drain.requested node=n1 --plan

Types:
${table(
  [],
  EVENTS.map(({ type, meaning }) => [`  ${type}`, meaning]),
).join('\n')}`;

/** People see replicas as `web/0`, but an index is given out again, so an event takes the id. */
function adviceOn(message: string): string {
  const isIndex = /^data\.replica: unknown replica ".*\/\d+"$/.test(message);
  return isIndex ? '; give the id that `allot explain` shows for it, or workload= and node=' : '';
}

async function report(receipt: Receipt, json: boolean | undefined) {
  if (json) await printJson(receipt);
  if (receipt.status === 'rejected')
    throw new InputError(`rejected as ${receipt.reason}: ${receipt.message}${adviceOn(receipt.message)}`);
  if (json) return;
  await print([receipt.status === 'accepted' ? `Accepted at position ${receipt.position}.` : 'Accepted before.']);
}

export function declare(command: Command) {
  withReadingOptions(command)
    .argument('<type>', 'an event type, such as node.failed')
    .argument('[field=value...]', 'its data; field.key=value sets a part, and a value may be JSON')
    .option('--plan', 'only show what it would do; --at and --from need this')
    .option('--id <id>', 'its id, so that sending it again changes nothing')
    .addHelpText('after', help)
    .action(async (type: string, fields: string[], options: ReadingOptions & { plan?: boolean; id?: string }) => {
      const { cluster, id = crypto.randomUUID() } = options;
      const event = completer({ cluster })({ id, ...typedEvent(type, fields) });
      const reading = readEvent(event);
      if (!reading.ok) throw new InputError(reading.message);
      if (options.plan)
        return (await import('../planning.ts')).showPlan([event], { ...options, cluster: reading.cluster });
      if (options.at !== undefined || options.from !== undefined) throw new InputError('--at and --from need --plan');
      const receipts = await withDesk(cluster, (desk) => sendAll(desk, [event]));
      for (const receipt of receipts) await report(receipt, options.json);
    });
}
