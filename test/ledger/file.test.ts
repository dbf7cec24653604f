import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FileLedger } from '../../src/ledger/file.ts';
import { linesIn, linesOf, notes } from './entries.ts';
import { behavesAsALedger } from './port.ts';

function scratch() {
  const directory = mkdtempSync(join(tmpdir(), 'allot-test-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return directory;
}

async function open(directory = scratch()) {
  const ledger = await FileLedger.open(directory);
  onTestFinished(() => ledger.close());
  return ledger;
}

behavesAsALedger(open);

test('a last line torn at any byte is cut off, and one that lacks only its newline is kept', async () => {
  const directory = scratch();
  const [first, second, third] = notes('a', 1, 3, 'é');
  const bytes = Buffer.from(second.line);
  for (let length = bytes.length; length > 0; length -= 13) {
    writeFileSync(join(directory, 'ledger.jsonl'), `${first.line}\n`);
    appendFileSync(join(directory, 'ledger.jsonl'), bytes.subarray(0, length));
    const ledger = await FileLedger.open(directory);
    await (await ledger.writer()).append({ entries: [third] });
    await ledger.close();
    const kept = length === bytes.length ? [first, second, third] : [first, third];
    expect(readFileSync(join(directory, 'ledger.jsonl'), 'utf8')).toBe(`${linesOf(kept).join('\n')}\n`);
  }
});

test('a ledger saved with CRLF, blank lines and a byte order mark reads as the clean one', async () => {
  const directory = scratch();
  const lines = linesOf(notes('a', 1, 3));
  writeFileSync(join(directory, 'ledger.jsonl'), `\ufeff${lines.join('\r\n\r\n')}\r\n`);
  expect(await linesIn(await open(directory))).toEqual(lines);
});

test('the directory is private, and has one user at a time', async () => {
  const directory = join(scratch(), 'data');
  const first = await FileLedger.open(directory);
  expect(statSync(directory).mode & 0o777).toBe(0o700);
  expect(statSync(join(directory, 'ledger.jsonl')).mode & 0o777).toBe(0o600);
  await expect(FileLedger.open(directory)).rejects.toThrow(/another allot process is using/);
  await first.close();
  await open(directory);
});

test('nothing is acknowledged into a file that was deleted', async () => {
  const directory = scratch();
  const writer = await (await open(directory)).writer();
  rmSync(join(directory, 'ledger.jsonl'));
  await expect(writer.append({ entries: notes('a', 1, 1) })).rejects.toThrow(/deleted/);
});
