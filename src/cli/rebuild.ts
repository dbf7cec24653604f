import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type { Command } from 'commander';
import type { RebuildProgress } from '../projector/projection.ts';
import { createLog } from './log.ts';
import { connect } from './reading.ts';
import { readSettings, type Settings } from './settings.ts';
import { counted, note } from './text.ts';

const SHOW_EVERY_MS = 1000;

type Listener = (progress: RebuildProgress) => void;

export function declare(command: Command): void {
  const where = 'With KAFKA_BROKERS and DATABASE_URL it does the work itself; otherwise the running server does.';
  command
    .addHelpText('after', `\nReaders see the old rows until the new ones have caught up.\n${where}`)
    .action(rebuild);
}

async function rebuildHere(settings: Settings, url: string, onProgress: Listener) {
  const [{ openBackend }, { openProjection }] = await Promise.all([
    import('./backend.ts'),
    import('../projector/open.ts'),
  ]);
  const backend = await openBackend(settings, '', createLog('rebuild', settings.logLevel));
  const projection = await openProjection({ ledger: backend.ledger, store: { url } });
  await projection.rebuild(onProgress).finally(() => Promise.all([projection.close(), backend.close()]));
}

async function rebuildInServer(onProgress: Listener) {
  const { body } = await connect().fetch('v1/rebuild', { body: {} });
  for await (const line of body ? createInterface({ input: Readable.fromWeb(body) }) : []) {
    const news: RebuildProgress | { error: string } | { finished: true } = JSON.parse(line);
    if ('finished' in news) return;
    if ('error' in news) throw new Error(news.error);
    onProgress(news);
  }
  throw new Error('the server went away during the rebuild; run it again');
}

async function rebuild(): Promise<void> {
  const settings = readSettings();
  let [stored, shownAt] = ['0 entries', Date.now()];
  function show({ done, total, entries }: RebuildProgress) {
    stored = counted(entries, 'entry', 'entries');
    if (Date.now() - shownAt < SHOW_EVERY_MS) return;
    shownAt = Date.now();
    note(
      done < total ? `${Math.floor((100 * done) / total)}%, ${stored}` : `100%, ${stored}; indexing and catching up`,
    );
  }
  const { kafka, databaseUrl } = settings;
  await (kafka && databaseUrl ? rebuildHere(settings, databaseUrl, show) : rebuildInServer(show));
  note(`Rebuilt the projection from ${stored}.`);
}
