import type { Command } from 'commander';
import type { Answer, Json } from '../../projector/projection.ts';
import { readText } from '../files.ts';
import { connect } from '../reading.ts';
import { type Cell, note, print, printJson, table } from '../text.ts';

const EXAMPLES = `
Examples:
  allot sql "select * from placements"
  allot sql "select * from placements_at('default', now() - interval '1 hour')"
  allot sql "select * from columns where view = 'waiting'"`;

export function declare(command: Command): void {
  command
    .argument('<query>', 'one statement that only reads; "-" is standard input')
    .option('--json', 'print an array of rows')
    .addHelpText('after', EXAMPLES)
    .action(sql);
}

function cellOf(value: Json): Cell {
  if (value === null) return undefined;
  return typeof value === 'string' || typeof value === 'number' ? value : JSON.stringify(value);
}

async function sql(given: string, { json }: { json?: boolean }): Promise<void> {
  const query = given === '-' ? await readText(given) : given;
  const { columns, rows, behind } = await connect().json<Answer>('v1/sql', { body: { query } });
  if (behind) note('The projection is behind the ledger, so this may be out of date. See the view projection_lag.');
  if (json) return printJson(rows.map((row) => Object.fromEntries(columns.map((name, i) => [name, row[i]]))));
  if (rows.length === 0) return note('No rows.');
  const cells = rows.map((row) => row.map(cellOf));
  await print(table(columns, cells));
}
