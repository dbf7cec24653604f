import { createReadStream } from 'node:fs';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PRIVATE_DIRECTORY, PRIVATE_FILE } from './directory.ts';
import type { Shelf } from './ledger.ts';

/** One file a snapshot. They are not synced: one that a power cut damages fails its checksum and is passed over. */
export function fileShelf(directory: string): Shelf {
  const path = (offset: number) => join(directory, `${String(offset).padStart(16, '0')}.jsonl.gz`);
  const prepare = () => mkdir(directory, { recursive: true, mode: PRIVATE_DIRECTORY });
  return {
    async offsets() {
      await prepare();
      const names = (await readdir(directory)).filter((name) => /^\d{16}\.jsonl\.gz$/.test(name));
      return names.sort().map((name) => Number.parseInt(name, 10));
    },
    get: (offset) => createReadStream(path(offset)),
    async put(offset, bytes) {
      const partial = join(directory, 'partial');
      await prepare();
      try {
        await writeFile(partial, bytes, { mode: PRIVATE_FILE });
        await rename(partial, path(offset));
      } finally {
        await rm(partial, { force: true });
      }
    },
  };
}
