import { existsSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { InputError } from '../contract/errors.ts';
import { fileFault } from './files.ts';

const taken = (path: string) => new InputError(`${path} exists already; choose another name, or remove it`);

/** Never over an existing file: it could be a real ledger. */
export const createFile = (path: string) =>
  open(path, 'wx').catch((cause: NodeJS.ErrnoException) => {
    throw cause.code === 'EEXIST' ? taken(path) : fileFault('write', path, cause);
  });

/** Writes a new file under another name until it is whole and on disk, so that a part is never taken for a backup. */
export async function writeWhole(path: string, texts: AsyncIterable<string>): Promise<void> {
  if (existsSync(path)) throw taken(path);
  const refuse = (cause: unknown) => Promise.reject(fileFault('write', path, cause));
  const partial = `${path}.${process.pid}.partial`;
  const file = await open(partial, 'wx', 0o600).catch(refuse);
  try {
    for await (const text of texts) await file.appendFile(text).catch(refuse);
    await file.sync().catch(refuse);
    await rename(partial, path);
  } finally {
    await file.close();
    await rm(partial, { force: true });
  }
}
