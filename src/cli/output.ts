import { existsSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { InputError } from '../contract/errors.ts';

/** Writes a new file under another name until it is whole and on disk, so that a part is never taken for a backup. */
export async function writeWhole(path: string, texts: AsyncIterable<string>): Promise<void> {
  if (existsSync(path)) throw new InputError(`${path} exists already; choose another name, or remove it`);
  const partial = `${path}.${process.pid}.partial`;
  const file = await open(partial, 'wx', 0o600).catch((cause) => {
    throw new InputError(`cannot write ${path}: ${cause.code}`, { cause });
  });
  try {
    for await (const text of texts) await file.appendFile(text);
    await file.sync();
    await rename(partial, path);
  } finally {
    await file.close();
    await rm(partial, { force: true });
  }
}
