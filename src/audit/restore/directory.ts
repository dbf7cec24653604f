// Restoring into the data directory of the embedded mode.
import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../contract/errors.ts';
import { syncNames } from '../../ledger/directory.ts';
import { FileLedger } from '../../ledger/file.ts';
import { type Restoration, type RestoreOptions, restoreLedger } from './restore.ts';

/** It is written beside the empty ledger and then takes its place, so an interrupted restore leaves nothing to run on. */
export async function restoreDirectory(directory: string, options: RestoreOptions): Promise<Restoration> {
  const isNew = !existsSync(directory);
  const present = await FileLedger.open(directory);
  const staging = join(directory, 'restoring');
  const isEmpty = (await present.end()) === 0;
  try {
    if (!isEmpty)
      throw new InputError(`${directory} already holds a ledger; choose another --data. Nothing was changed.`);
    await rm(staging, { recursive: true, force: true });
    const ledger = await FileLedger.open(staging);
    const restoration = await restoreLedger({ ledger }, options).finally(() => ledger.close());
    await rm(join(directory, 'snapshots'), { recursive: true, force: true });
    for (const name of ['snapshots', 'ledger.jsonl']) {
      if (existsSync(join(staging, name))) await rename(join(staging, name), join(directory, name));
    }
    await syncNames(directory);
    return restoration;
  } catch (error) {
    if (isNew && isEmpty) await rm(directory, { recursive: true });
    throw error;
  } finally {
    await rm(staging, { recursive: true, force: true });
    await present.close();
  }
}
