// The text format of htools: five sections of `|`-separated rows, with one empty line between sections.
import { quote, unknownName } from '../../contract/fields.ts';
import { addOnce, ImportError } from '../transcript.ts';

const TEMPLATES = [
  'drbd',
  'plain',
  'file',
  'sharedfile',
  'blockdev',
  'rbd',
  'ext',
  'gluster',
  'diskless',
  'mixed',
] as const;
const STATUSES = [
  'running',
  'ADMIN_down',
  'ADMIN_offline',
  'USER_down',
  'ERROR_down',
  'ERROR_up',
  'ERROR_nodedown',
  'ERROR_nodeoffline',
  'ERROR_wrongnode',
] as const;

/** One line, read column by column. Older versions wrote fewer columns, so the later ones have defaults. */
class Row {
  readonly place: string;
  readonly text: string;
  readonly #columns: string[];
  #read = 0;

  constructor(text: string, line: number) {
    this.place = `line ${line}`;
    this.text = text;
    this.#columns = text.split('|').map((column) => column.trim());
  }

  expect(what: string, least: number, most: number) {
    const { length } = this.#columns;
    if (length >= least && length <= most) return;
    const wanted = least === most ? least : `${least} to ${most}`;
    const hint = 'one empty line ends a section, so count those above';
    throw new ImportError(this.place, `${what} has ${wanted} columns, but ${quote(this.text)} has ${length}; ${hint}`);
  }

  refuse(cause: string): never {
    throw new ImportError(`${this.place}, column ${this.#read}`, cause);
  }

  word(otherwise = ''): string {
    return this.#columns[this.#read++] ?? otherwise;
  }

  name(what: string): string {
    return this.word() || this.refuse(`${what} is empty`);
  }

  list(): string[] {
    return this.word()
      .split(',')
      .map((item) => item.trim())
      .filter(Boolean);
  }

  /** Undefined if the column holds the mark for "not known". */
  numberOr(unknown: string, what: string, otherwise?: string): number | undefined {
    const given = this.word(otherwise);
    return given === unknown ? undefined : this.#whole(what, given);
  }

  number(what: string, otherwise?: string): number {
    return this.#whole(what, this.word(otherwise));
  }

  fraction(what: string, otherwise?: string): number {
    const given = this.word(otherwise);
    if (/^\d{1,9}(\.\d{1,20})?(e-?\d)?$/.test(given)) return Number(given);
    return this.refuse(`${what} must be a number, but is ${quote(given)}`);
  }

  #whole(what: string, given: string): number {
    return /^\d{1,12}$/.test(given)
      ? Number(given)
      : this.refuse(`${what} must be a whole number, but is ${quote(given)}`);
  }

  choice<T extends string>(what: string, choices: readonly T[], otherwise?: T): T {
    const given = this.word(otherwise);
    return (
      choices.find((one) => one === given) ??
      this.refuse(`${what} must be one of ${choices.join(', ')}, but is ${quote(given)}`)
    );
  }

  reference<T>(what: string, known: Map<string, T>): T | undefined {
    const given = this.word();
    return given === '' ? undefined : (known.get(given) ?? this.refuse(unknownName(what, given, known.keys())));
  }
}

function readGroup(row: Row) {
  row.expect('a node group', 3, 5);
  return {
    place: row.place,
    name: row.name('the name'),
    uuid: row.name('the UUID'),
    allocation: row.choice('the allocation policy', ['preferred', 'last_resort', 'unallocable']),
    tags: row.list(),
    networks: row.list(),
  };
}

/** Sizes are in MiB. They are undefined for a node that did not answer. */
function readNode(row: Row, groups: Map<string, Group>) {
  row.expect('a node', 9, 15);
  return {
    place: row.place,
    name: row.name('the name'),
    memory: row.numberOr('?', 'total memory'),
    ownMemory: row.numberOr('?', "the node's own memory"),
    freeMemory: row.numberOr('?', 'free memory'),
    disk: row.numberOr('?', 'total disk'),
    freeDisk: row.numberOr('?', 'free disk'),
    cores: row.numberOr('?', 'the number of cores'),
    offline: row.choice('the role', ['Y', 'N', 'M']) === 'Y',
    group: row.reference('group UUID', groups) ?? row.refuse('the group UUID is empty'),
    spindles: row.numberOr('?', 'the number of spindles', '1'),
    tags: row.list(),
    exclusiveStorage: row.choice('exclusive storage', ['Y', 'N'], 'N') === 'Y',
    freeSpindles: row.numberOr('?', 'the number of free spindles', '0'),
    ownCpus: row.number("the node's own CPUs", '1'),
    speed: row.fraction('CPU speed', '1'),
  };
}

function readInstance(row: Row, nodes: Map<string, Node>) {
  row.expect('an instance', 10, 13);
  const instance = {
    place: row.place,
    name: row.name('the name'),
    memory: row.number('memory'),
    disk: row.number('disk'),
    cpus: row.number('the number of CPUs'),
    status: row.choice('the status', STATUSES),
    autoBalance: row.choice('auto_balance', ['Y', 'N']) === 'Y',
    primary: row.reference('node', nodes) ?? row.refuse('the primary node is empty'),
    secondary: row.reference('node', nodes),
    template: row.choice('the disk template', TEMPLATES),
    tags: row.list(),
    spindleUse: row.number('spindle use', '1'),
    spindles: row.numberOr('-', 'the number of spindles', '-'),
    forthcoming: row.choice('forthcoming', ['Y', 'N'], 'N') === 'Y',
  };
  if (instance.primary === instance.secondary)
    throw new ImportError(row.place, 'the primary and secondary node are the same');
  return instance;
}

function readPolicy(row: Row, groups: Map<string, Group>) {
  row.expect('an instance policy', 6, 6);
  const group = row.reference('group', groups);
  const limits = { standard: row.word(), bounds: row.word(), templates: row.list() };
  const ratio = (what: string) => row.fraction(what) || row.refuse(`${what} must be above 0`);
  return {
    place: row.place,
    group,
    limits,
    cpuRatio: ratio('the vcpu ratio'),
    spindleRatio: ratio('the spindle ratio'),
  };
}

export type Group = ReturnType<typeof readGroup>;
export type Node = ReturnType<typeof readNode>;
export type Instance = ReturnType<typeof readInstance>;
type Policy = ReturnType<typeof readPolicy>;

export interface Cluster {
  groups: Group[];
  nodes: Node[];
  instances: Instance[];
  tags: { place: string; text: string }[];
  policies: Policy[];
}

const SECTIONS = 'groups, nodes, instances, cluster tags and policies';

/** Empty lines count, since two of them enclose an empty section. Only those around the whole are spare. */
function sectionsOf(text: string): Row[][] {
  const lines = text.replace(/\r\n?/g, '\n').replace(/\n$/, '').split('\n');
  const sections: Row[][] = [];
  for (const [at, line] of lines.entries()) {
    if (line.trim() !== '') {
      if (sections.length === 0) sections.push([]);
      sections.at(-1)?.push(new Row(line.trim(), at + 1));
    } else if (sections.length > 0) sections.push([]);
  }
  return sections;
}

function unique<T extends { place: string }>(items: T[], keyOf: (item: T) => string): Map<string, T> {
  const known = new Map<string, T>();
  for (const item of items) addOnce(known, keyOf(item), item);
  return known;
}

export function readCluster(text: string): Cluster {
  const [groupRows = [], nodeRows = [], instanceRows = [], tags, policyRows = [], ...further] = sectionsOf(text);
  const groups = groupRows.map(readGroup);
  const [byUuid, byName] = [unique(groups, ({ uuid }) => uuid), unique(groups, ({ name }) => name)];
  const nodes = unique(
    nodeRows.map((row) => readNode(row, byUuid)),
    ({ name }) => name,
  );
  const instances = instanceRows.map((row) => readInstance(row, nodes));
  if (!tags) {
    const last = [...groupRows, ...nodeRows, ...instanceRows].at(-1);
    const cause = `the file ends early; \`hscan\` writes ${SECTIONS}, with an empty line after each, even an empty one`;
    throw new ImportError(last?.place ?? 'line 1', cause);
  }
  const policies = policyRows.map((row) => readPolicy(row, byName));
  const [stray] = further.flat();
  if (stray)
    throw new ImportError(stray.place, `lies after the five sections (${SECTIONS}); count the empty lines above`);
  return { groups, nodes: [...nodes.values()], instances, tags, policies };
}
