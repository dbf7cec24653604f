import type { Command } from 'commander';
import type { Receipt } from '../../contract/api/receipt.ts';
import { withDesk } from '../desk.ts';
import { readSoundEvents } from '../event-files.ts';
import { faultAt } from '../files.ts';
import { clusterOption } from '../reading.ts';
import { sendAll } from '../sending.ts';
import { counted, note, show } from '../text.ts';

function summary(receipts: Receipt[]): string[] {
  const counts = ['accepted', 'repeated', 'rejected'].map((status) => ({
    status,
    count: receipts.filter((receipt) => receipt.status === status).length,
  }));
  const parts = counts.filter(({ count }, i) => count > 0 || i === 0).map(({ status, count }) => `${count} ${status}`);
  return [`${counted(receipts.length, 'event')}: ${parts.join(', ')}.`];
}

export function declare(command: Command) {
  command
    .argument('<file...>', 'JSON Lines, a JSON array or YAML; "-" is standard input')
    .addOption(clusterOption())
    .option('--json', 'print a receipt for each event')
    .addHelpText('after', '\nIf any event is malformed, none is sent. It exits 1 if any is rejected.')
    .action(async (paths: string[], options: { cluster?: string; json?: boolean }) => {
      // Fresh ids: a file that says "n1 failed" must count again on the next day that n1 fails.
      const placed = await readSoundEvents(paths, { cluster: options.cluster, idPrefix: crypto.randomUUID() });
      const events = placed.map(({ event }) => event);
      const receipts = await withDesk(options.cluster, (desk) => sendAll(desk, events));
      for (const [i, { path, line }] of placed.entries()) {
        const receipt = receipts[i];
        if (receipt?.status !== 'rejected') continue;
        note(faultAt(path, line, `rejected as ${receipt.reason}: ${receipt.message}`).message);
        process.exitCode = 1;
      }
      await show(receipts, options, summary);
    });
}
