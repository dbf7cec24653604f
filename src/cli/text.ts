// Text for a terminal. Names come from publishers, so they pass through `plain` on their way there.
import { once } from 'node:events';

/** Control characters, line separators, and the marks that reorder the text around them. */
const ACTIVE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
/** JSON.stringify escapes the rest of them itself. */
const ACTIVE_IN_JSON = /[\u007f-\u009f\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

const spelt = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line that a terminal shows and does not act on. */
export const plain = (text: string) => text.replace(ACTIVE, spelt);

/** `1 node`, `5,000 nodes`. */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${count === 1 ? one : many}`;
}

export type Cell = string | number | undefined;

/** Aligned lines, the heading first. Columns of numbers are aligned to the right. With no heading, give `[]`. */
export function table(heading: string[], rows: Cell[][]): string[] {
  const texts = [...(heading.length > 0 ? [heading] : []), ...rows].map((row) =>
    row.map((cell) => plain(String(cell ?? ''))),
  );
  const columns = (texts[0] ?? []).map((_, column) => ({
    width: texts.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
    isText: rows.some((row) => typeof row[column] === 'string'),
  }));
  return texts.map((row) =>
    columns
      .map(({ width, isText }, column) => (row[column] ?? '')[isText ? 'padEnd' : 'padStart'](width))
      .join('  ')
      .trimEnd(),
  );
}

/** Writes to stdout as it is, and waits while the reader is behind. */
export async function write(data: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(data)) await once(process.stdout, 'drain');
}

/** Prints lines for people, each made safe for the terminal. */
export async function print(lines: Iterable<string>): Promise<void> {
  let text = '';
  for (const line of lines) text += `${plain(line)}\n`;
  await write(text);
}

export const printJson = (value: unknown) =>
  write(`${JSON.stringify(value, null, 2).replace(ACTIVE_IN_JSON, spelt)}\n`);

/** Prints an answer as JSON under `--json`, and else for people. */
export const show = <T>(answer: T, { json }: { json?: boolean }, describe: (answer: T) => Iterable<string>) =>
  json ? printJson(answer) : print(describe(answer));

/** Tells the user something that is not the verb's data. */
export function note(line: string): void {
  process.stderr.write(`${plain(line)}\n`);
}
