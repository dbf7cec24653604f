import type { Command } from 'commander';
import type { RebuildProgress } from '../../projector/projection.ts';
import { withLiveSystem } from '../live-system.ts';
import { counted, note } from '../text.ts';

const SHOW_EVERY_MS = 1000;

export function declare(command: Command): void {
  const where = 'With KAFKA_BROKERS and DATABASE_URL it does the work itself; otherwise the running server does.';
  command
    .addHelpText('after', `\nReaders see the old rows until the new ones have caught up.\n${where}`)
    .action(rebuild);
}

async function rebuild(): Promise<void> {
  let [stored, shownAt] = ['0 entries', Date.now()];
  function show({ done, total, entries }: RebuildProgress) {
    stored = counted(entries, 'entry', 'entries');
    if (Date.now() - shownAt < SHOW_EVERY_MS) return;
    shownAt = Date.now();
    note(
      done < total ? `${Math.floor((100 * done) / total)}%, ${stored}` : `100%, ${stored}; indexing and catching up`,
    );
  }
  const direct = Boolean(process.env.KAFKA_BROKERS && process.env.DATABASE_URL);
  await withLiveSystem('rebuild', (system) => system.rebuild(show), direct);
  note(`Rebuilt the projection from ${stored}.`);
}
