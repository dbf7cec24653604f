import { isAlias, isCollection, isNode, isPair, isScalar, isSeq, LineCounter, parseAllDocuments } from 'yaml';
import { InputError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import { faultAt, nameOf, overLimit } from '../files.ts';
import { DEEPEST, type Take, tooDeep, tooLarge } from './item.ts';

/**
 * Measures items as they are once their aliases are written out, without writing them out. The library's own guard
 * counts uses, which would refuse a thousand nodes that share one capacity.
 */
function measurer(path: string) {
  const anchored = new Map<string, number>();
  return function sizeOf(node: unknown, line: number, depth = 0): number {
    if (depth > DEEPEST) throw tooDeep(path, line);
    if (isPair(node)) return sizeOf(node.key, line, depth) + sizeOf(node.value, line, depth);
    if (isAlias(node)) {
      const size = anchored.get(node.source);
      if (size === undefined) throw faultAt(path, line, `*${node.source} names no anchor that ends before it`);
      return size;
    }
    if (!isScalar(node) && !isCollection(node)) return 1;
    if (node.anchor) anchored.delete(node.anchor);
    let size = isScalar(node) ? Buffer.byteLength(String(node.value)) + 1 : 2;
    for (const item of isCollection(node) ? node.items : []) size += sizeOf(item, line, depth + 1);
    if (node.anchor) anchored.set(node.anchor, size);
    return size;
  };
}

export function readYaml(path: string, text: string, take: Take) {
  if (Buffer.byteLength(text) > LIMITS.yamlBytes) {
    throw new InputError(`${overLimit(nameOf(path), LIMITS.yamlBytes)} for YAML; JSON Lines may be longer`);
  }
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0) => lineCounter.linePos(offset).line;
  // The core schema keeps `no` and `2030-01-01T00:00:00Z` as text, whatever version the file declares.
  const options = { lineCounter, schema: 'core', resolveKnownTags: false, merge: true, prettyErrors: false };
  let total = 0;
  for (const document of parseAllDocuments(text, { ...options, logLevel: 'error' })) {
    const { contents, errors, warnings } = document;
    const [fault] = [...errors, ...warnings];
    if (fault?.code === 'RESOURCE_EXHAUSTION') throw tooDeep(path, lineAt(fault.pos[0]));
    if (fault) throw faultAt(path, lineAt(fault.pos[0]), `this is not valid YAML: ${fault.message}`);
    if (contents === null || (isScalar(contents) && contents.value === null)) continue;
    const sizeOf = measurer(path);
    const lines = (isSeq(contents) ? contents.items : [contents]).map((item) => {
      const line = lineAt(isNode(item) ? item.range?.[0] : undefined);
      const size = sizeOf(item, line);
      total += size;
      if (size > LIMITS.eventBytes) throw tooLarge(path, line);
      if (total > 8 * LIMITS.yamlBytes) throw faultAt(path, line, overLimit('what aliases add', 8 * LIMITS.yamlBytes));
      return line;
    });
    let value: unknown;
    try {
      value = document.toJS({ maxAliasCount: -1 });
    } catch (error) {
      throw faultAt(path, lines[0] ?? 1, `from here on: ${error instanceof Error ? error.message : error}`);
    }
    for (const [i, line] of lines.entries()) take(Array.isArray(value) ? value[i] : value, line);
  }
}
