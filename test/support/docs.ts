// Runs the examples of a page in order, as a reader would type them.
import { chmodSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'vitest';
import { BIN, launch, scratchDirectory } from './serve.ts';

/** The `sh` and `js` blocks, each with the lines of the `text` block that comes next, if one does. */
export function examplesIn(page) {
  const blocks = [...readFileSync(page, 'utf8').matchAll(/^```(\w+)\n(.*?)^```/gms)];
  return blocks.flatMap(([, language, code], i) => {
    const shown = blocks[i + 1]?.[1] === 'text' ? blocks[i + 1][2].split('\n').filter(Boolean) : [];
    return language === 'sh' || language === 'js' ? { language, code, shown } : [];
  });
}

/** A folder in which `allot` is installed, and the examples are at hand. */
function workplace() {
  const cwd = scratchDirectory();
  const bin = join(cwd, 'node_modules/.bin');
  mkdirSync(bin, { recursive: true });
  symlinkSync(resolve('.'), join(cwd, 'node_modules/allot'));
  symlinkSync(resolve('examples'), join(cwd, 'examples'));
  writeFileSync(join(bin, 'allot'), `#!/bin/sh\nexec '${process.execPath}' '${BIN}' "$@"\n`);
  chmodSync(join(bin, 'allot'), 0o755);
  return { cwd, PATH: `${bin}:${process.env.PATH}` };
}

const pattern = (line) => new RegExp(`^${line.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replaceAll('…', '.*')}$`, 'm');

/** Each must succeed, and print the lines that the page shows. There, `…` stands for anything. */
export async function runExamples(examples, env = {}) {
  const { cwd, PATH } = workplace();
  expect(examples).not.toEqual([]);
  for (const { language, code, shown } of examples) {
    const [program, ...args] =
      language === 'sh'
        ? ['bash', '-euo', 'pipefail', '-c', `exec 2>&1\n${code}`]
        : [process.execPath, '--input-type=module', '-e', code];
    const { status, stdout, stderr } = await launch(program, args, { cwd, env: { ...env, PATH } }).done;
    expect(status, `${code}\n${stdout}${stderr}`).toBe(0);
    for (const line of shown) expect(stdout, code).toMatch(pattern(line));
  }
}
