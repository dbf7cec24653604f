import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ImportError } from '../../src/importers/transcript.ts';
import { fixture, imported } from './imported.ts';

const office = fixture('office.data');
const changed = (from, to) => imported('ganeti', office.replace(from, to));

test('each kind of storage becomes its kind of workload', async () => {
  const { workload, running } = await imported('ganeti', office);
  expect(running).toEqual([
    'dns1:0*@ash',
    'dns1:1@birch',
    'dns2:0*@birch',
    'dns2:1@ash',
    'build:0@cedar',
    'wiki:0@dogwood',
  ]);
  expect(workload('dns1')).toMatchObject({
    stateful: true,
    replicas: 2,
    primaries: 1,
    primaryResources: { memory: '4096Mi', cpu: 2 },
  });
  expect(workload('dns1').resources).toEqual({ disk: '20000Mi', spindles: 1 });
  expect(workload('build')).toMatchObject({
    stateful: true,
    replicas: 1,
    resources: { disk: '10000Mi', memory: '2048Mi', spindles: 2 },
  });
  expect(workload('wiki')).toMatchObject({ stateful: false, overlap: false, require: [{ match: { group: 'annex' } }] });
  expect(workload('wiki').resources).toEqual({ memory: '1024Mi', cpu: 1 });
});

test("capacity leaves out the host's share and what is unaccounted for, under the group's ratios", async () => {
  const { node, all } = await imported('ganeti', office);
  expect(all('policy.changed')[1]).toEqual({ overcommit: { cpu: 4 } });
  expect(node('ash').capacity).toEqual({ memory: '30720Mi', disk: '499000Mi', cpu: (8 * 4 - 1) / 4, spindles: 64 });
  expect(node('dogwood').capacity).toMatchObject({ cpu: (4 * 2 - 2) / 4, spindles: 16 });
});

test('exclusion tags are required, and locations preferred', async () => {
  const { workload, node } = await imported('ganeti', office);
  const apart = { apart: { 'tag/service:dns': { exists: true }, mirrored: 'yes' }, role: 'primary', for: 'primary' };
  expect(node('ash').labels).toEqual({ 'tag/power:left': '', power: 'left', group: 'main' });
  expect(workload('dns1').require).toEqual([{ together: 'group' }, { ...apart, per: 'node' }]);
  expect(workload('dns1').prefer).toEqual([
    { limit: 1, per: 'power' },
    { ...apart, per: 'power' },
  ]);
});

test('a migration tag is wanted on the next primary, or one that is said to accept it', async () => {
  const { workload } = await changed(
    'htools:nlocation:power',
    'htools:migration:power\nhtools:allowmigration:power:left::hv:new',
  );
  expect(workload('dns1').prefer).toEqual([
    { match: [{ 'tag/power:left': { exists: true } }, { 'tag/hv:new': { exists: true } }], for: 'primary' },
  ]);
});

test('offline, silent and unallocable nodes, and stopped instances', async () => {
  expect((await changed('8|M|', '8|Y|')).all('node.failed')).toEqual([{ node: 'ash' }]);
  expect((await changed('cedar|32768', 'cedar|?')).all('node.failed')).toEqual([{ node: 'cedar' }]);
  expect((await changed('annex|preferred', 'annex|unallocable')).all('node.cordoned')).toEqual([{ node: 'dogwood' }]);
  const stopped = await changed('4|running', '4|ADMIN_down');
  expect(stopped.workload('build').frozen).toBe(true);
  expect(stopped.notes).toContain('line 11: build is ADMIN_down');
});

test('older, shorter rows take the defaults of htools', async () => {
  const { node, running } = await imported(
    'ganeti',
    'g|u|preferred\n\nn|1024|0|512|900|800|2|N|u\n\nvm|512|100|1|running|Y|n||plain|\n\n',
  );
  expect(node('n').capacity).toEqual({ memory: '1024Mi', disk: '900Mi', cpu: 1.75, spindles: 32 });
  expect(running).toEqual(['vm:0@n']);
});

test.each([
  ['CRLF', office.replaceAll('\n', '\r\n')],
  ['CR', office.replaceAll('\n', '\r')],
  ['empty lines around it', `\n${office}\n\n\n`],
  ['trailing spaces', office.replaceAll('\n', ' \n')],
  ['no last newline', office.trimEnd()],
])('a file with %s gives the same events', async (_, text) => {
  expect((await imported('ganeti', text)).events).toEqual((await imported('ganeti', office)).events);
});

describe('a wrong file', () => {
  test.each([
    ['|cedar||plain', '|ceder||plain', 'line 11, column 7: unknown node "ceder"; did you mean "cedar"?'],
    ['dns1|4096', 'dns1|4G', 'line 9, column 2: memory must be a whole number, but is "4G"'],
    ['birch|ash|drbd', 'ash|ash|drbd', 'line 10: the primary and secondary node are the same'],
    ['cedar|32768', 'ash|32768', 'line 6: "ash" is defined twice; the first is at line 4'],
    ['||\n\nash', '||\nash', 'line 3: a node group has 3 to 5 columns'],
    [/\n\nhtools.*/s, '\n', 'line 12: the file ends early'],
    [/$/, '\nmore\n', 'line 20: lies after the five sections'],
  ])('%s as %s', (from, to, message) => expect(changed(from, to)).rejects.toThrow(message));

  test('however it is damaged, it imports or the error names a line', async () => {
    const junk = fc.oneof(
      fc.constantFrom(
        '|',
        '\n',
        '\n\n',
        '?',
        '-',
        ',',
        ':',
        '0',
        '-1',
        '9'.repeat(12),
        '1e9',
        '__proto__',
        'ash',
        '\0',
        '\ud800',
        'x'.repeat(300),
      ),
      fc.string({ unit: 'binary', maxLength: 4 }),
    );
    const edits = fc.array(fc.tuple(fc.nat(office.length), fc.nat(6), junk), { minLength: 1, maxLength: 3 });
    const outcomes = new Set();
    await fc.assert(
      fc.asyncProperty(edits, async (all) => {
        const text = all.reduce(
          (before, [at, cut, added]) => before.slice(0, at) + added + before.slice(at + cut),
          office,
        );
        const error = await imported('ganeti', text).then(
          () => undefined,
          (thrown) => thrown,
        );
        outcomes.add(error ? 'refused' : 'imported');
        if (!error) return;
        expect(error).toBeInstanceOf(ImportError);
        expect(error.message).toMatch(/^line \d+[:,]/);
      }),
      { seed: 5, numRuns: 3000 },
    );
    expect(outcomes.size).toBe(2);
  });
});
