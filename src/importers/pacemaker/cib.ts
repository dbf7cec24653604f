// The XML of a CIB. The parser reads no DTD and expands no entity but XML's own five.
import { parseXml, XmlElement, XmlError } from '@rgrove/parse-xml';
import { quote } from '../../contract/fields.ts';
import { ImportError, type Transcript } from '../transcript.ts';

/** A real CIB is about ten deep. Rules and sets are read by recursion, which this bounds. */
const MAX_DEPTH = 64;

export class Element {
  readonly tag: string;
  readonly line: number;
  readonly children: Element[] = [];
  readonly #attributes: Record<string, string>;
  readonly #transcript: Transcript;

  constructor({ name, attributes }: XmlElement, line: number, transcript: Transcript) {
    this.#transcript = transcript;
    this.tag = name;
    this.line = line;
    this.#attributes = attributes;
  }

  get place(): string {
    const id = this.get('id');
    return `line ${this.line}, <${this.tag}${id === undefined ? '' : ` id=${quote(id)}`}>`;
  }

  get(attribute: string): string | undefined {
    return Object.hasOwn(this.#attributes, attribute) ? this.#attributes[attribute] : undefined;
  }

  need(attribute: string): string {
    return this.get(attribute) || this.refuse(`needs the attribute "${attribute}"`);
  }

  /** The elements at the end of a path of tags. */
  all(...[tag, ...rest]: string[]): Element[] {
    const found = this.children.filter((child) => child.tag === tag);
    return rest.length > 0 ? found.flatMap((child) => child.all(...rest)) : found;
  }

  /** For what Pacemaker itself only warns of, so that a CIB on which a cluster runs is not refused. */
  warn(text: string): undefined {
    this.#transcript.note(this.place, text);
  }

  refuse(cause: string): never {
    throw new ImportError(this.place, cause);
  }
}

function parse(text: string): XmlElement {
  try {
    const { root } = parseXml(text, { includeOffsets: true });
    if (root) return root;
  } catch (error) {
    if (error instanceof RangeError) throw new ImportError('the file', `is nested more than ${MAX_DEPTH} deep`);
    if (!(error instanceof XmlError)) throw error;
    const [cause] = error.message.split(/ \(line \d+|\n/);
    throw new ImportError(
      `line ${error.line}, column ${error.column}`,
      `not the XML of \`cibadmin --query\`: ${cause}`,
    );
  }
  throw new ImportError('line 1', 'holds no XML element');
}

/** An element with `id-ref` stands for the one of that id. */
function resolveReferences(configuration: Element) {
  const elements = [configuration];
  for (const { children } of elements) for (const child of children) elements.push(child);
  const byId = new Map(elements.map((element) => [`${element.tag} ${element.get('id')}`, element]));
  for (const { tag, children } of elements) {
    for (const [at, child] of children.entries()) {
      const id = child.get('id-ref');
      if (id === undefined) continue;
      children[at] =
        byId.get(`${child.tag} ${id}`) ?? child.refuse(`no <${child.tag}> has the id ${quote(id)} (in <${tag}>)`);
    }
  }
}

/** References can make a small file describe a loop, or a tree of any size. */
function limitSize(root: Element, budget: number) {
  let left = budget;
  const visit = (element: Element, depth: number) => {
    if (depth > MAX_DEPTH) element.refuse(`is nested more than ${MAX_DEPTH} deep, or refers to itself`);
    if (--left < 0) element.refuse('references multiply it beyond any real configuration');
    for (const child of element.children) visit(child, depth + 1);
  };
  visit(root, 0);
}

export interface Cib {
  root: Element;
  configuration: Element;
  status: Element | undefined;
}

export function readCib(text: string, transcript: Transcript): Cib {
  let [line, counted] = [1, 0];
  const convert = (source: XmlElement, depth: number): Element => {
    for (; counted < source.start; counted++) if (text[counted] === '\n') line++;
    const element = new Element(source, line, transcript);
    if (depth > MAX_DEPTH) element.refuse(`is nested more than ${MAX_DEPTH} deep`);
    for (const child of source.children)
      if (child instanceof XmlElement) element.children.push(convert(child, depth + 1));
    return element;
  };
  const root = convert(parse(text), 0);
  if (root.tag !== 'cib') root.refuse('a CIB starts with <cib>; save a whole one with `cibadmin --query`');
  const configuration = root.all('configuration')[0] ?? root.refuse('has no <configuration>');
  resolveReferences(configuration);
  limitSize(configuration, text.length);
  return { root, configuration, status: root.all('status')[0] };
}
