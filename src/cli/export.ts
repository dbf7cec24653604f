import { type Command, Option } from 'commander';
import { formatAnchor } from '../audit/anchors.ts';
import { CSV_HEADING, csvOf } from '../audit/csv.ts';
import { describeFinding, Findings } from '../audit/findings.ts';
import { Links } from '../audit/links.ts';
import type { Entry } from '../contract/entries.ts';
import { InputError, NotFound } from '../contract/errors.ts';
import { unknownName } from '../contract/fields.ts';
import { isBy, parseMoment, requireWithin } from '../contract/moment.ts';
import { ledgerLinesOf, withLiveSystem } from './ledger-source.ts';
import { writeWhole } from './output.ts';
import { withProgress } from './progress.ts';
import { counted, note, write } from './text.ts';

interface Options {
  cluster?: string;
  at?: string;
  from?: string;
  format: 'jsonl' | 'csv';
  output?: string;
}

/** A whole export keeps even the damaged lines, since they are evidence. */
async function* textOf(batches: AsyncIterable<string[]>, { cluster, at, format }: Options): AsyncGenerator<string> {
  const moment = at === undefined ? undefined : parseMoment(at);
  const findings = new Findings();
  const links = new Links(findings, cluster);
  const began = new Map<string, string>();
  const heads = new Map<string, Entry & { hash: string }>();
  const isWhole = format === 'jsonl' && cluster === undefined && !moment;
  let heading = format === 'csv' ? CSV_HEADING : '';
  for await (const lines of withProgress('exporting', batches)) {
    const entries = lines.flatMap((line) => links.take(line) ?? []);
    for (const { entry } of entries) if (!began.has(entry.cluster)) began.set(entry.cluster, entry.time);
    const wanted = entries.filter(({ entry }) => isBy(entry, moment));
    for (const { entry, hash } of new Map(wanted.map((one) => [one.entry.cluster, one])).values()) {
      heads.set(entry.cluster, { ...entry, hash });
    }
    const kept = isWhole ? lines.filter(Boolean) : wanted.map(({ line }) => line);
    if (kept.length === 0) continue;
    yield heading + (format === 'csv' ? csvOf(wanted) : `${kept.join('\n')}\n`);
    heading = '';
  }
  if (cluster !== undefined && links.chains.size === 0)
    throw new NotFound(unknownName('cluster', cluster, links.others));
  // Among several clusters a moment may come before one of them began, or a position past its end.
  const [first, ...others] = links.chains.values();
  if (moment && first && (others.length === 0 || heads.size === 0)) {
    requireWithin(moment, first.cluster, began.get(first.cluster) ?? first.time, first);
  }
  const exported = [...heads.values()].reduce((sum, { position }) => sum + position, 0);
  note(`Exported ${counted(exported, 'entry', 'entries')} of ${counted(heads.size, 'cluster')}.`);
  for (const finding of findings.kept) note(`allot: the ledger is damaged: ${describeFinding(finding)}`);
  if (findings.count > 0) process.exitCode = 1;
  else for (const head of heads.values()) note(`Keep elsewhere, for \`verify --anchor\`: ${formatAnchor(head)}`);
}

async function exportLines(batches: AsyncIterable<string[]>, options: Options): Promise<void> {
  const texts = textOf(batches, options);
  if (options.output !== undefined && options.output !== '-') return writeWhole(options.output, texts);
  for await (const text of texts) await write(text);
}

export function declare(command: Command): void {
  command
    .addOption(
      new Option('--format <format>', 'JSON Lines can be verified and restored; CSV is for spreadsheets')
        .choices(['jsonl', 'csv'])
        .default('jsonl'),
    )
    .addOption(new Option('--json').hideHelp())
    .option('-o, --output <file>', 'write a new file, which appears only once it is whole')
    .option('--cluster <name>', 'only this cluster')
    .option('--at <position|time>', 'only up to a ledger position, or a time such as 2030-01-01T03:00:00Z')
    .option('--from <file>', 'work offline, on events or an exported ledger; "-" is standard input')
    .action(async (options: Options) => {
      if (options.format === 'jsonl' && options.output?.endsWith('.csv')) {
        throw new InputError('the file is named .csv, so add --format csv');
      }
      if (options.from !== undefined) return exportLines(ledgerLinesOf(options.from, options.cluster), options);
      return withLiveSystem((system) => exportLines(system.lines(), options));
    });
}
