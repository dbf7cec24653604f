// Reads the values in a file of JSON Lines, JSON or YAML. A list at the top counts as its items.
import type * as z from 'zod';
import { InputError } from '../../contract/errors.ts';
import { check } from '../../contract/fields.ts';
import { LIMITS } from '../../contract/limits.ts';
import { chunksOf, faultAt, nameOf, readText } from '../files.ts';
import { requireSmall, type Take } from './item.ts';

function readJsonLines(path: string, text: string, take: Take) {
  for (let start = 0, line = 1; start < text.length; line++) {
    const newline = text.indexOf('\n', start);
    const end = newline < 0 ? text.length : newline;
    const item = text.slice(start, end).trim();
    start = end + 1;
    if (item === '') continue;
    requireSmall(path, line, item);
    take(parseLine(path, line, item), line);
  }
}

function parseLine(path: string, line: number, item: string): unknown {
  try {
    return JSON.parse(item);
  } catch (error) {
    throw faultAt(path, line, `this is not JSON: ${error instanceof Error ? error.message : error}`);
  }
}

/** The name decides between JSON and YAML if it can, and else the first character does. */
function formatOf(path: string, text: string): 'lines' | 'json' | 'yaml' {
  if (/\.ya?ml$/i.test(path)) return 'yaml';
  const opening = /\S[^\n]*/.exec(text)?.[0].trimEnd() ?? '{}';
  if (!/^[[{]/.test(opening)) return /\.(jsonl?|ndjson)$/i.test(path) ? 'lines' : 'yaml';
  const isOneALine = opening.startsWith('{') && (opening.endsWith('}') || /\.(jsonl|ndjson)$/i.test(path));
  return isOneALine ? 'lines' : 'json';
}

/** Gives the count. A fault names its line. The libraries for JSON lists and YAML load only for such a file. */
export async function readItems(path: string, accept: Take, chunks = chunksOf(path)): Promise<number> {
  const text = (await readText(path, LIMITS.fileBytes, chunks)).replace(/\r\n?/g, '\n');
  let count = 0;
  const take: Take = (value, line) => {
    if (++count > LIMITS.eventsInFile)
      throw faultAt(path, line, `a file may hold ${LIMITS.eventsInFile} items at most`);
    accept(value, line);
  };
  const format = formatOf(path, text);
  if (format === 'lines') readJsonLines(path, text, take);
  else if (format === 'json') (await import('./json.ts')).readJson(path, text, take);
  else (await import('./yaml.ts')).readYaml(path, text, take);
  return count;
}

/** The one value that a file holds, such as a workload's shape or a policy. */
export async function readDocument(path: string): Promise<unknown> {
  const values: unknown[] = [];
  await readItems(path, (value, line) => {
    if (values.push(value) > 1) throw faultAt(path, line, 'a second item begins here, but the file must hold one');
  });
  if (values.length === 0) throw new InputError(`${nameOf(path)} is empty`);
  return values[0];
}

/** The same, checked. */
export async function readChecked<T>(path: string, schema: z.ZodType<T>): Promise<T> {
  const result = check(schema, await readDocument(path));
  if (result.ok) return result.value;
  throw new InputError(`${nameOf(path)}: ${result.message}`);
}
