import type { Ledger } from './ledger.ts';

/** The export format: every line as it is stored, one partition after another, each up to its present end. */
export async function* everyLine(ledger: Ledger): AsyncGenerator<string[]> {
  for (let partition = 0; partition < ledger.partitions; partition++) {
    for await (const { lines } of ledger.read(partition, 0)) if (lines.length > 0) yield lines;
  }
}
