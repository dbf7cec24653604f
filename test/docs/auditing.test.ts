// Runs the examples of docs/auditing.md, which must show what they print. `vitest -u` writes that into the page.
import { readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, launch, scratchDirectory } from '../support/serve.ts';

const PAGE = resolve('docs/auditing.md');

test('the examples print what the page says', async () => {
  const cwd = scratchDirectory();
  symlinkSync(resolve('examples'), join(cwd, 'examples'));
  const parts = readFileSync(PAGE, 'utf8').split(/(?<=```console\n)(.*?)(?=```)/s);
  for (let i = 1; i < parts.length; i += 2) {
    const commands = parts[i].split('\n').filter((line) => line.startsWith('$ '));
    parts[i] = '';
    for (const command of commands) {
      const script = `exec 2>&1; allot() { "$NODE" "$BIN" "$@"; }; ${command.slice(2)}`;
      const { stdout } = await launch('sh', ['-c', script], { cwd, env: { NODE: process.execPath, BIN } }).done;
      parts[i] += `${command}\n${stdout}`;
    }
  }
  await expect(parts.join('')).toMatchFileSnapshot(PAGE);
});
