// The data directory: private, and used by one process at a time.
import { chmod, type FileHandle, mkdir, open, readdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { tryLock } from 'fs-native-extensions';
import { SetupError } from './ledger.ts';

export const PRIVATE_FILE = 0o600;
export const PRIVATE_DIRECTORY = 0o700;

/** The lock is the kernel's, so a killed holder frees it at once and a paused one keeps it. Closing releases it. */
export async function claimDirectory(directory: string): Promise<FileHandle> {
  await mkdir(directory, { recursive: true, mode: PRIVATE_DIRECTORY });
  // A directory that already holds other things keeps the mode that its owner gave it.
  if ((await readdir(directory)).length === 0) await chmod(directory, PRIVATE_DIRECTORY);
  const lock = await open(join(directory, 'lock'), 'a', PRIVATE_FILE);
  if (tryLock(lock.fd)) return lock;
  await lock.close();
  throw new SetupError(`another allot process is using ${resolve(directory)}; stop it, or choose another --data`);
}

/** A new file survives a power cut only once the directories that name it are on disk too. */
export async function syncNames(directory: string): Promise<void> {
  // Windows can neither open a directory nor needs to.
  if (process.platform === 'win32') return;
  for (const path of [directory, dirname(resolve(directory))]) {
    const handle = await open(path, 'r');
    await handle.sync().finally(() => handle.close());
  }
}
