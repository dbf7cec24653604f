// What an earlier allot left behind: a data directory, and a `pg_dump` of its projection without owners or grants.
// Never write these again. A new format or schema gets a new directory beside them, and its name in FORMATS.
import { cpSync, readFileSync } from 'node:fs';
import { scratchDirectory } from '../support/serve.ts';

export const FORMATS = ['format-1'];

export function fixture(format) {
  const [source, data] = [`test/upgrade/fixtures/${format}`, scratchDirectory()];
  cpSync(`${source}/data`, data, { recursive: true });
  const lines = readFileSync(`${data}/ledger.jsonl`, 'utf8').trimEnd().split('\n');
  const dump = `${readFileSync(`${source}/database.sql`, 'utf8')} call allot_store.grant_access();`;
  return { data, lines, dump };
}
