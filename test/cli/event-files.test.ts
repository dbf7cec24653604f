import { describe, expect, test } from 'vitest';
import { readDocument } from '../../src/cli/documents/documents.ts';
import { readEventFiles, readSoundEvents } from '../../src/cli/event-files.ts';
import { LIMITS } from '../../src/contract/limits.ts';
import { jsonLines, scratchFile } from '../support/serve.ts';

const capacity = { cpu: 4, memory: '1Gi' };
const short = [
  { type: 'node.joined', data: { node: 'nø', capacity } },
  { type: 'node.joined', time: '2030-01-01T00:00:00Z', data: { node: 'no', capacity } },
];
const whole = short.map((event, i) => ({
  ...event,
  specversion: '1.0',
  id: `event-${i + 1}`,
  source: 'allot-cli',
  subject: 'default',
}));
const yaml = `# two nodes
- &join
  type: node.joined
  data: { node: nø, capacity: &size { cpu: 4, memory: 1Gi } }

- <<: *join
  time: 2030-01-01T00:00:00Z
  data:
    node: no # not a boolean
    capacity: *size
`;
const read = (name, text) => readEventFiles([scratchFile(name, text)]);

describe.each([
  ['e.jsonl', jsonLines(short)],
  ['e.json', jsonLines(short)],
  ['e.json', JSON.stringify(short)],
  ['e.txt', JSON.stringify(short, null, '\t')],
  ['e.yaml', yaml],
  ['e', yaml],
  ['e.yml', `%YAML 1.1\n---\n${yaml}`],
  ['e.YAML', `---\n${short.map((event) => JSON.stringify(event)).join('\n---\n')}\n---\n`],
])('%s, form %#', (name, text) => {
  test.each([
    ['clean', text],
    ['with a byte order mark', `\uFEFF${text}`],
    ['with CRLF', text.replaceAll('\n', '\r\n')],
    ['with CR', text.replaceAll('\n', '\r')],
    ['with blank lines', `\n \n${text}\n\n`],
    ['with no last newline', text.trimEnd()],
  ])('%s', async (_, saved) => expect(await read(name, saved)).toEqual(whole));
});

test('what is given is kept, and ids count on across files', async () => {
  const given = { ...short[0], id: 'mine', source: 'cmdb', subject: 'prod', traceparent: 'x' };
  const paths = [
    scratchFile('a.jsonl', jsonLines([given, 42])),
    scratchFile('b.json', JSON.stringify(short[0], null, 2)),
  ];
  expect(await readEventFiles(paths, { cluster: 'test' })).toEqual([
    { ...given, specversion: '1.0' },
    42,
    { ...whole[0], id: 'event-3', subject: 'test' },
  ]);
});

test('one anchor may serve a thousand nodes', async () => {
  const events = await read('e.yaml', `- {type: a, data: &d {cpu: 1}}\n${'- {type: a, data: *d}\n'.repeat(1000)}`);
  expect(events.map(({ data }) => data.cpu)).toEqual(Array(1001).fill(1));
});

test('an event that is an alias gets an id of its own, and a merge gives way as YAML says', async () => {
  const events = await read('e.yaml', '- &a {x: 1, y: 1}\n- *a\n- {z: 3, <<: [*a, {y: 2, z: 2, w: 2}]}');
  expect(events).toMatchObject([{ id: 'event-1' }, { id: 'event-2', x: 1 }, { x: 1, y: 1, z: 3, w: 2 }]);
});

const doubling = (link) =>
  Array.from({ length: 60 }, (_, i) => `  a${i + 1}: &a${i + 1} ${link(`*a${i}, *a${i}`)}\n`).join('');
const large = JSON.stringify({ data: 'é'.repeat(LIMITS.eventBytes / 2) });

test.each([
  ['e.jsonl', '{}\n\n{"type":\n{}', ':3: this is not JSON'],
  ['e.json', '[\n{},\n{"a": 1\n"b": 2}]', ':4: this is not JSON: comma expected at column 1'],
  ['e.json', '[\n{},\n]', ':3: this is not JSON'],
  ['e.json', '[{}]\n[{}]', ':2: this is not JSON'],
  ['e.json', '[\n{"a": [', ':2: this is not JSON'],
  ['e.yaml', '- a: 1\n- a: 1\n  a: 2', ':3: the key "a" is there twice'],
  ['e.yaml', '- a: 1\n- a: !secret x', ':2: this is not valid YAML'],
  ['e.yaml', '- a: 1\n\tb: 2', 'line 2 has a tab where YAML needs spaces'],
  ['e.yaml', '- a\n- &self [*self]', ':2: *self names no anchor'],
  ['e.yaml', '- <<: 1', ':1: << takes a map'],
  ['e.jsonl', Buffer.from('{}\n{"a":"\xe9"}', 'latin1'), ':2: this is not UTF-8'],
  ['e.jsonl', `{}\n${large}`, ':2: this item is larger than the limit of 256KiB'],
  ['e.json', `[{},\n${large}]`, ':2: this item is larger'],
  ['e.yaml', `- a0: &a0 x\n${doubling((both) => `[${both}]`)}`, 'what aliases add is larger'],
  ['e.yaml', `- a0: &a0 {x: 1}\n${doubling((both) => `{<<: [${both}]}`)}`, 'what aliases add is larger'],
  ['e.json', '['.repeat(1e6), ':1: this is nested more than 32 deep'],
  ['e.yaml', `${'['.repeat(5000)}${']'.repeat(5000)}`, ':1: this is nested more than 32 deep'],
  ['e.yaml', '#'.repeat(LIMITS.yamlBytes + 1), 'is larger than the limit of 4MiB for YAML'],
])('a bad %s is refused, case %#', (name, text, message) => expect(read(name, text)).rejects.toThrow(message));

test('a missing file is named', () =>
  expect(readEventFiles(['nowhere.yaml'])).rejects.toThrow('cannot read nowhere.yaml: no such file or directory'));

test('for publishing, each malformed event is named by its line', async () => {
  const path = scratchFile('e.yaml', `${yaml}- type: node.faild\n- type: node.failed\n  data: {nod: a}\n`);
  const { message } = await readSoundEvents([path], {}).catch((error) => error);
  expect(message.split('\n')).toEqual([
    `${path}:11: type: unknown event type "node.faild"; did you mean "node.failed"?`,
    `${path}:12: data.node: is required; data: unknown field "nod"; did you mean "node"?`,
    'Nothing was sent.',
  ]);
});

test('a document is exactly one value', async () => {
  expect(await readDocument(scratchFile('s.yaml', 'workload: a'))).toEqual({ workload: 'a' });
  await expect(readDocument(scratchFile('s.yaml', '# nothing'))).rejects.toThrow('is empty');
  await expect(readDocument(scratchFile('s.json', '{}\n{}'))).rejects.toThrow(':2: a second item');
});
