import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FileLedger } from '../../src/ledger/file.ts';
import { recover } from '../../src/worker/recovery.ts';
import { quiet } from '../kafka/backend.ts';
import { node, play } from '../support/play.ts';
import { scratchDirectory } from '../support/serve.ts';

test('a snapshot is passed over once a backup that ends inside its last commit has grown another way', async () => {
  const data = scratchDirectory();
  async function recovered(...names) {
    const lines = play(names.map((name) => node(name))).ledger.map(({ line }) => `${line}\n`);
    writeFileSync(join(data, 'ledger.jsonl'), lines.join(''));
    const ledger = await FileLedger.open(data);
    const { worker, progress } = await recover(ledger, 0, quiet, new AbortController().signal);
    await progress.snapshot(worker, ledger, 0);
    await ledger.close();
    return [...worker.machines.get('default').cluster.nodes.keys()];
  }
  expect(await recovered('n1', 'n2')).toEqual(['n1', 'n2']);
  expect(await recovered('n1', 'n3')).toEqual(['n1', 'n3']);
});
