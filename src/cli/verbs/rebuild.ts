import type { Command } from 'commander';
import type { RebuildProgress } from '../../projector/projection.ts';
import { withLiveSystem } from '../live-system.ts';
import { Progress } from '../progress.ts';
import { counted, note } from '../text.ts';

export function declare(command: Command): void {
  const where = 'With KAFKA_BROKERS and DATABASE_URL it does the work itself; otherwise the running server does.';
  command
    .addHelpText('after', `\nReaders see the old rows until the new ones have caught up.\n${where}`)
    .action(rebuild);
}

async function rebuild(): Promise<void> {
  const progress = new Progress();
  let stored = '0 entries';
  function show({ done, total, entries }: RebuildProgress) {
    stored = counted(entries, 'entry', 'entries');
    const share = done < total ? `${Math.floor((100 * done) / total)}%` : 'indexing and catching up';
    progress.tell(() => `rebuilding: ${stored}, ${share}`);
  }
  const direct = Boolean(process.env.KAFKA_BROKERS && process.env.DATABASE_URL);
  await withLiveSystem('rebuild', (system) => system.rebuild(show), direct).finally(() => progress.end());
  note(`Rebuilt the projection from ${stored}.`);
}
