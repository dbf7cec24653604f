// The library parses, and this builds the values. Its own builder refuses a thousand nodes that share one anchor, or
// else has no bound at all, and takes time by the square of the aliases.
import { Composer, isAlias, isMap, isScalar, isSeq, Lexer, LineCounter, type ParsedNode, Parser } from 'yaml';
import { InputError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import { faultAt, nameOf, overLimit } from '../files.ts';
import { DEEPEST, type Take, tooDeep, tooLarge } from './item.ts';

const EXPANDED_BYTES = 8 * LIMITS.yamlBytes;

/** `size` is about its bytes with every alias written out, which the value itself shares. */
interface Built {
  value: unknown;
  size: number;
}

const isRecord = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The library reports these by their effect, and an editor does not show them. */
function hintFor(text: string): string {
  const found = /^ *\t|\u00a0/m.exec(text);
  if (!found) return '';
  const line = text.slice(0, found.index).split('\n').length;
  return `; line ${line} has ${found[0].endsWith('\t') ? 'a tab' : 'a no-break space'} where YAML needs spaces`;
}

class YamlFile {
  readonly #path: string;
  readonly #lines = new LineCounter();
  readonly #anchors = new Map<string, Built>();
  #total = 0;

  constructor(path: string) {
    this.#path = path;
  }

  read(text: string, take: Take) {
    // The core schema keeps `no` and `2030-01-01T00:00:00Z` as text, whatever version the file declares.
    const composer = new Composer({ schema: 'core', resolveKnownTags: false, merge: false, uniqueKeys: false });
    for (const { contents, errors, warnings } of composer.compose(this.#tokens(text))) {
      const fault = errors[0] ?? warnings[0];
      if (fault) throw this.#fault(fault.pos[0], `this is not valid YAML: ${fault.message}${hintFor(text)}`);
      if (contents === null || (isScalar(contents) && contents.value === null)) continue;
      for (const item of isSeq(contents) ? contents.items : [contents]) {
        const { line } = this.#lines.linePos(item.range[0]);
        const { value, size } = this.#build(item);
        if (size > LIMITS.eventBytes) throw tooLarge(this.#path, line);
        // An item that is an alias is an event of its own, and gets an id of its own.
        take(isRecord(value) ? { ...value } : value, line);
      }
    }
  }

  *#tokens(text: string) {
    this.#lines.addNewLine(0);
    const parser = new Parser(this.#lines.addNewLine);
    for (const lexeme of new Lexer().lex(text)) {
      yield* parser.next(lexeme);
      if (parser.stack.length > DEEPEST) throw tooDeep(this.#path, this.#lines.lineStarts.length);
    }
    yield* parser.end();
  }

  #fault(offset: number, cause: string) {
    return faultAt(this.#path, this.#lines.linePos(offset).line, cause);
  }

  #build(node: ParsedNode | null): Built {
    if (node === null) return { value: null, size: 1 };
    if (isAlias(node)) {
      const built = this.#anchors.get(node.source);
      if (!built) throw this.#fault(node.range[0], `*${node.source} names no anchor that ends before it`);
      this.#total += built.size;
      if (this.#total > EXPANDED_BYTES) throw this.#fault(node.range[0], overLimit('what aliases add', EXPANDED_BYTES));
      return built;
    }
    if (node.anchor) this.#anchors.delete(node.anchor);
    const built = isScalar(node)
      ? { value: node.value, size: Buffer.byteLength(String(node.value)) + 1 }
      : isMap(node)
        ? this.#buildMap(node.items)
        : this.#buildList(node.items);
    if (node.anchor) this.#anchors.set(node.anchor, built);
    return built;
  }

  #buildList(items: ParsedNode[]): Built {
    const built = items.map((item) => this.#build(item));
    return { value: built.map(({ value }) => value), size: built.reduce((sum, { size }) => sum + size, 2) };
  }

  #buildMap(pairs: { key: ParsedNode; value: ParsedNode | null }[]): Built {
    const own = new Map<string, unknown>();
    let merged: [string, unknown][] = [];
    let size = 2;
    for (const pair of pairs) {
      const [key, inner] = [this.#build(pair.key), this.#build(pair.value)];
      const refuse = (cause: string) => this.#fault(pair.key.range[0], cause);
      size += key.size + inner.size;
      if (typeof key.value === 'object') throw refuse('a key must be text; is there a {{template}} left?');
      const name = String(key.value);
      if (name === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN') {
        const sources = [inner.value].flat();
        if (!sources.every(isRecord)) throw refuse('<< takes a map, or a list of maps');
        merged = [...sources.reverse().flatMap((source) => Object.entries(source)), ...merged];
      } else if (own.has(name)) throw refuse(`the key ${JSON.stringify(name)} is there twice`);
      else own.set(name, inner.value);
    }
    return { value: Object.fromEntries([...merged, ...own]), size };
  }
}

export function readYaml(path: string, text: string, take: Take) {
  if (Buffer.byteLength(text) > LIMITS.yamlBytes) {
    throw new InputError(`${overLimit(nameOf(path), LIMITS.yamlBytes)} for YAML; JSON Lines may be longer`);
  }
  new YamlFile(path).read(text, take);
}
