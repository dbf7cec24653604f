// The ledger for a spreadsheet: a row for each entry, or for each step of a decision.
import { stringify } from 'csv-stringify/sync';
import { isCommand, type Sealed } from '../contract/entries.ts';

const COLUMNS = [
  'cluster',
  'position',
  'time',
  'kind',
  'type',
  'id',
  'source',
  'actor',
  'workload',
  'replica',
  'node',
  'from_node',
  'zone',
  'command',
  'reason',
  'causes',
  'message',
  'voided',
  'data',
  'why',
  'hash',
] as const;

type Row = Partial<Record<(typeof COLUMNS)[number], unknown>>;

/** The first line, behind the byte order mark without which Excel does not read UTF-8. */
export const CSV_HEADING = `\uFEFF${COLUMNS.join(',')}\r\n`;

function namedIn(data: Record<string, unknown>): Row {
  const { workload, replica, node, from, to, zone, command, reason, error } = data;
  return { workload, replica, node: node ?? to, from_node: from, zone, command, reason, message: error, data };
}

function detailsOf({ entry }: Sealed): Row[] {
  switch (entry.kind) {
    case 'opened':
      return [{ data: entry.policy }];
    case 'event': {
      const { type, id, source, data } = entry.event;
      return [{ type, id, source, actor: entry.actor, ...namedIn(data) }];
    }
    case 'rejection':
      return [
        { ...entry.event, actor: entry.actor, reason: entry.reason, message: entry.message, data: entry.excerpt },
      ];
    case 'gap':
      return [{ message: entry.message }];
    case 'tick':
      return [{}];
    case 'decision':
      return entry.steps.map((step) => ({
        type: step.type,
        ...namedIn(step.data),
        ...(isCommand(step) && { id: step.id, causes: step.causes.join(' '), why: step.why }),
      }));
  }
}

/** A spreadsheet may trim a cell, or split it at a semicolon or a line break, before it looks for a formula. */
const FORMULA_START = /(?<=^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])|^(?=[\t\r])/gu;

const asText = (text: string) => text.replace(FORMULA_START, "'");

export function csvOf(entries: Sealed[]): string {
  const rows = entries.flatMap((sealed) => {
    const { cluster, position, time, kind, voided } = sealed.entry;
    const common = { cluster, position, time, kind, voided: voided?.join(' '), hash: sealed.hash };
    return detailsOf(sealed).map((details): Row => ({ ...common, ...details }));
  });
  return stringify(rows, {
    columns: [...COLUMNS],
    record_delimiter: 'windows',
    quoted_match: /[\r\n;\t]/,
    cast: { string: asText, object: (value) => asText(JSON.stringify(value)) },
  });
}
