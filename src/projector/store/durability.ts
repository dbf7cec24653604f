// PGlite never syncs its files. They outlive its process, since the kernel has them, but a power cut may leave them
// damaged in ways that nothing notices. So a note beside them says when they can be trusted.
import { mkdir, open, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { PRIVATE_DIRECTORY, PRIVATE_FILE, syncNames } from '../../ledger/directory.ts';

const SYNCED = 'synced';

const noteIn = (directory: string) => join(directory, 'state');
export const filesIn = (directory: string) => join(directory, 'data');

const writeNote = (directory: string, note: string) =>
  writeFile(noteIn(directory), note, { mode: PRIVATE_FILE, flush: true });

/** Names this run of the operating system. If the estimate slips, the only cost is a needless rebuild. */
const thisBoot = () =>
  readFile('/proc/sys/kernel/random/boot_id', 'utf8').catch(() => `${Math.round((Date.now() / 1000 - uptime()) / 10)}`);

/** Makes the next start begin with an empty database. */
export const distrust = (directory: string) => rm(noteIn(directory), { force: true });

/** Deletes the files unless they were synced, or the machine has stayed up since they were last in use. */
export async function clearUntrusted(directory: string) {
  await mkdir(directory, { recursive: true, mode: PRIVATE_DIRECTORY });
  const note = await readFile(noteIn(directory), 'utf8').catch(() => undefined);
  const isTrusted = note === SYNCED || note === (await thisBoot());
  if (isTrusted) return markInUse(directory);
  await rm(filesIn(directory), { recursive: true, force: true });
}

export async function markInUse(directory: string) {
  await writeNote(directory, await thisBoot());
  await syncNames(directory);
}

export async function markSynced(directory: string) {
  const files = filesIn(directory);
  const found = await readdir(files, { recursive: true, withFileTypes: true });
  const sync = async (path: string) => {
    const file = await open(path, 'r+');
    await file.sync().finally(() => file.close());
  };
  const tasks = found.map((one) => () => (one.isFile() ? sync : syncNames)(join(one.parentPath, one.name))).values();
  // The lanes share one iterator. Syncs that overlap share a commit of the file system's journal.
  const lane = async () => {
    for (const task of tasks) await task();
  };
  await Promise.all(Array.from({ length: 16 }, lane));
  await writeNote(directory, SYNCED);
}
