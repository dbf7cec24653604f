import { type Command, Option } from 'commander';
import { formatAnchor } from '../../audit/anchors.ts';
import { Export } from '../../audit/export.ts';
import { describeFinding } from '../../audit/findings.ts';
import { InputError } from '../../contract/errors.ts';
import { parseMoment } from '../../contract/moment.ts';
import { ledgerLinesOf } from '../ledger-files.ts';
import { withLiveSystem } from '../live-system.ts';
import { writeWhole } from '../output.ts';
import { withProgress } from '../progress.ts';
import { counted, note, write } from '../text.ts';

interface Options {
  cluster?: string;
  at?: string;
  from?: string;
  format: 'jsonl' | 'csv';
  output?: string;
}

function report({ entries, heads, findings }: Export): void {
  note(`Exported ${counted(entries, 'entry', 'entries')} of ${counted(heads.size, 'cluster')}.`);
  for (const finding of findings.kept) note(`allot: the ledger is damaged: ${describeFinding(finding)}`);
  if (findings.count > 0) process.exitCode = 1;
  else for (const head of heads.values()) note(`Keep elsewhere, for \`verify --anchor\`: ${formatAnchor(head)}`);
}

async function exportLines(batches: AsyncIterable<string[]>, { format, cluster, at, output }: Options): Promise<void> {
  const exported = new Export({ format, cluster, until: at === undefined ? undefined : parseMoment(at) });
  const texts = exported.textOf(withProgress('exporting', batches));
  if (output !== undefined && output !== '-') await writeWhole(output, texts);
  else for await (const text of texts) await write(text);
  report(exported);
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
      return withLiveSystem('export', (system) => exportLines(system.lines(), options));
    });
}
