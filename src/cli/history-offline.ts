import { type History, type HistoryRequest, locate, tellHistory } from '../audit/history/history.ts';
import { scanTrails } from '../audit/history/scan.ts';
import { isRegularFile, ledgerLinesOf, withCopy } from './ledger-files.ts';
import { clusterFrom, entriesFrom, openSource } from './offline.ts';
import { withProgress } from './progress.ts';
import type { ReadingOptions } from './reading.ts';

export async function historyFrom(from: string, options: ReadingOptions, request: HistoryRequest): Promise<History> {
  async function tell(path: string) {
    const located = locate(await clusterFrom(path, options), request);
    const ledger = () => withProgress('searching', entriesFrom(path));
    return tellHistory(located, request, (subjects) => scanTrails(ledger, subjects));
  }
  const isRereadable = (await isRegularFile(from)) && (await openSource(from)).isLedger;
  return isRereadable ? tell(from) : withCopy(ledgerLinesOf(from, options.cluster || undefined), tell);
}
