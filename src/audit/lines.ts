import type { Sealed } from '../contract/entries.ts';
import { unseal } from '../ledger/chain.ts';

/** The entry on a line of an export, or none. An editor may have added blank lines or white space. */
export function entryOn(line: string): Sealed[] {
  const text = line.trim();
  return text ? [unseal(text)] : [];
}

export async function* entriesIn(batches: AsyncIterable<string[]>): AsyncGenerator<Sealed[]> {
  for await (const lines of batches) yield lines.flatMap(entryOn);
}
