// A ledger line is `{"hash":"<64 hex digits>",<the entry's fields>}`. The hash is the SHA-256 of the line without that
// first field. Each entry names the hash before it, so a line vouches for the whole history of its cluster.
import { hash as digest } from 'node:crypto';
import { type Entry, FORMAT, type Sealed } from '../contract/entries.ts';

const OPENING = '{"hash":"';
const HASH_END = OPENING.length + 64;
const FIELDS_START = HASH_END + '",'.length;

/** The ledger is not what a worker wrote, or is of a format that this version cannot read. */
export class LedgerError extends Error {}

export function seal(entry: Entry): Sealed {
  const body = JSON.stringify(entry);
  const hash = digest('sha256', body);
  return { entry, hash, line: `${OPENING}${hash}",${body.slice(1)}` };
}

export const isLedgerLine = (line: string) => line.startsWith(OPENING) && line.startsWith('",', HASH_END);

/** Reads one line and checks it against its own hash. That it follows the line before is the fold's check. */
export function unseal(line: string): Sealed {
  if (!isLedgerLine(line)) throw new LedgerError('this is not a ledger entry');
  const body = `{${line.slice(FIELDS_START)}`;
  const hash = digest('sha256', body);
  const entry = parse(body);
  const place = `position ${entry.position} of cluster ${JSON.stringify(entry.cluster)}`;
  if (!line.startsWith(hash, OPENING.length)) throw new LedgerError(`${place} does not match its hash`);
  if (entry.v !== FORMAT) throw new LedgerError(`${place} has format ${entry.v}, which needs a newer allot`);
  return { entry, hash, line };
}

function parse(body: string): Entry {
  try {
    return JSON.parse(body);
  } catch (cause) {
    throw new LedgerError('a ledger entry is cut short or damaged', { cause });
  }
}
