import { expect, test } from 'vitest';
import { allot } from '../support/serve.ts';
import { fixture, fixturePath } from './imported.ts';

const eventsIn = (text) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
const freezes = (text) =>
  eventsIn(text).flatMap(({ data }, at, all) => ('frozen' in data ? [[all.length - at, data.frozen]] : []));

test('events go to stdout and notes to stderr, and the cluster stays frozen', async () => {
  const { status, stdout, stderr } = await allot(['import', 'pacemaker', fixturePath('shop.xml')]);
  expect(status).toBe(0);
  expect(freezes(stdout)).toEqual([[eventsIn(stdout).length, true]]);
  expect(stderr).toMatch(/shop.xml: line 34, <rsc_order id="db-then-front">: orderings/);
  expect(stderr).toContain('3 nodes, 3 workloads, 4 replicas, 2 notes');
});

test('--thaw thaws last and --cluster names every event, from standard input with a byte order mark', async () => {
  const { stdout } = await allot(['import', 'ganeti', '-', '--thaw', '--cluster', 'office'], {
    input: `\ufeff${fixture('office.data')}`,
  });
  const events = eventsIn(stdout);
  expect(freezes(stdout)).toEqual([
    [events.length, true],
    [1, false],
  ]);
  expect(new Set(events.map(({ subject }) => subject))).toEqual(new Set(['office']));
  expect(events[2].data.labels.group).toBe('main');
});

test("another system's file prints no event", async () => {
  const { status, stdout, stderr } = await allot(['import', 'kubernetes', fixturePath('shop.xml')]);
  expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
  expect(stderr).toMatch(/^allot: .*shop.xml: line 1, column 1: not valid JSON; expected .*kubectl/);
});
