import { hash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { parseAnchor } from '../../src/audit/anchors.ts';
import { seal } from '../../src/ledger/chain.ts';
import { digestOf, linesOf, randomEntries, rewritten, storyEntries, verified } from './ledgers.ts';

const sealed = storyEntries();
const lines = linesOf(sealed);
const head = sealed.at(-1);
const anchorAt = (position) => ({ position, hash: sealed[position - 1].hash });
const positionOf = (test) => sealed.find(({ entry }) => test(entry)).entry.position;

const failure = positionOf((entry) => entry.event?.type === 'node.failed');
const moving = positionOf((entry) => entry.steps?.some((step) => step.type === 'move'));
const faultsIn = (given, options) => verified(given, options).findings.map(({ kind, position }) => [kind, position]);
const faultsAfter = (change, options) => faultsIn(linesOf(rewritten(sealed, change)), options);

describe('a sound ledger', () => {
  test('has every event admitted and every decision made again, and says what only the chain covers', () => {
    const count = (kind) => sealed.filter(({ entry }) => entry.kind === kind).length;
    const rejection = positionOf((entry) => entry.kind === 'rejection');
    expect(count('decision')).toBeGreaterThan(3);
    expect(verified(lines)).toMatchObject({
      sound: true,
      clusters: [
        {
          position: lines.length,
          hash: head.hash,
          confirmed: { decisions: count('decision'), events: count('event') },
          chainOnly: [{ because: 'no-input', entries: 1, from: rejection, to: rejection }],
          owesDecision: false,
        },
      ],
    });
  });

  test.each([1, 2, 3, 4, 5, 6, 7, 8])('of random history %i passes, with or without deciding', (seed) => {
    const given = linesOf(randomEntries(seed));
    expect(verified(given).findings).toEqual([]);
    expect(verified(given, { decide: false }).findings).toEqual([]);
  });

  test('is still what a forger gets who changes nothing', () => {
    expect(linesOf(rewritten(sealed, () => {}))).toEqual(lines);
  });
});

describe('with the chain left as it was, the position is named of', () => {
  const everyPosition = lines.map((_, i) => i + 1);

  test('any edited entry', () => {
    for (const position of everyPosition) {
      const edited = lines.with(position - 1, lines[position - 1].replace('"time":"2020', '"time":"2021'));
      expect(faultsIn(edited, { decide: false })).toEqual([['edited', position]]);
    }
  });

  test.each([
    ['its position', `"position":${failure}`, '"position":900'],
    ['its cluster', '"cluster":"default"', '"cluster":"other"'],
    ['its end', /.{30}$/, ''],
  ])('an entry that lost %s', (_, from, to) => {
    expect(faultsIn(lines.with(failure - 1, lines[failure - 1].replace(from, to)))).toEqual([['edited', failure]]);
  });

  test('a line that is cut short, and the entries that are there are counted', () => {
    const { findings, clusters } = verified([...lines.slice(2, 5), lines[5].slice(0, -20)]);
    expect(findings.at(-1)).toMatchObject({ position: 6, message: 'its line is cut short' });
    expect(clusters).toMatchObject([{ entries: 4, position: 6 }]);
  });

  test('an edited entry whose own hash was recomputed', () => {
    const edited = seal({ ...sealed[failure - 1].entry, actor: 'someone else' });
    expect(faultsIn(lines.with(failure - 1, edited.line))).toEqual([['edited', failure]]);
  });

  test('any dropped entry but the last', () => {
    for (const position of everyPosition.slice(0, -1)) {
      expect(faultsIn(lines.toSpliced(position - 1, 1))).toEqual([['dropped', position]]);
    }
  });

  test('any two entries that changed places', () => {
    for (const position of everyPosition.slice(0, -1)) {
      const swapped = lines.toSpliced(position - 1, 2, lines[position], lines[position - 1]);
      expect(faultsIn(swapped)).toEqual([['reordered', position]]);
    }
  });

  test('an entry that stands twice, and one that was slipped in', () => {
    expect(faultsIn([...lines, lines[4]])).toEqual([['repeated', 5]]);
    const slipped = seal({ ...sealed[failure - 1].entry, actor: 'someone else' });
    expect(faultsIn(lines.toSpliced(failure - 1, 0, slipped.line))).toEqual([['repeated', failure]]);
  });

  test('each of several faults, and the rest is said to be checked by chain only', () => {
    const damaged = lines.with(2, lines[2].replace('n2', 'n9')).toSpliced(failure - 1, 1, 'not an entry');
    const { findings, clusters } = verified(damaged);
    expect(findings).toMatchObject([
      { kind: 'edited', position: 3, line: 3 },
      { kind: 'unreadable', line: failure },
      { kind: 'dropped', position: failure },
    ]);
    expect(clusters[0].chainOnly).toMatchObject([{ because: 'after-fault', from: 4, to: lines.length }]);
  });
});

describe('with the chain recomputed, the position is named of', () => {
  test('any altered decision', () => {
    for (const { entry } of sealed.filter(({ entry }) => entry.kind === 'decision')) {
      const altered = faultsAfter((entries) => {
        entries[entry.position - 1].steps[0].data.reason = 'requested';
      });
      expect(altered).toEqual([['forged', entry.position]]);
    }
  });

  test('a move to another node, with what the allocator chose', () => {
    const step = sealed[moving - 1].entry.steps.findIndex(({ type }) => type === 'move');
    const { to } = sealed[moving - 1].entry.steps[step].data;
    const forged = rewritten(sealed, (entries) => {
      entries[moving - 1].steps[step].data.to = 'n1';
    });
    expect(verified(linesOf(forged)).findings).toMatchObject([
      { position: moving, message: expect.stringContaining(`data.to is "n1", but deciding again gives "${to}"`) },
    ]);
  });

  test('a decision that was made up', () => {
    const faults = faultsAfter((entries) => entries.push({ ...entries[moving - 1], time: head.entry.time }));
    expect(faults).toEqual([['forged', lines.length + 1]]);
  });

  test('a dropped decision whose commands were answered, or that a timer called for', () => {
    const timed = positionOf((entry) => entry.kind === 'decision' && sealed[entry.position - 2].entry.kind === 'tick');
    for (const position of [moving, timed]) {
      expect(faultsAfter((entries) => entries.splice(position - 1, 1))).toEqual([['missing-decision', position]]);
    }
  });

  test('the decision that a dropped event caused', () => {
    expect(faultsAfter((entries) => entries.splice(failure - 1, 1))).toEqual([['forged', moving - 1]]);
  });

  test('an edited event, or else the first decision that it changes', () => {
    const shrink = (entries) => Object.assign(entries[1].event.data.capacity, { cpu: 0.5 });
    expect(faultsAfter(shrink)).toEqual([['edited', 2]]);
    const thorough = faultsAfter((entries) => {
      shrink(entries);
      entries[1].digest = digestOf(entries[1].event);
    });
    expect(thorough).toEqual([['forged', positionOf((entry) => entry.kind === 'decision')]]);
  });

  test.each([
    ['impossible', { type: 'node.removed', data: { node: 'n2', deleteData: true } }, 'is up and holds replicas'],
    ['malformed', { type: 'node.failed', data: { node: 'n2', fenced: 'yes' } }, 'must be true or false'],
    ['a repeat', sealed[1].entry.event, 'as a repeat'],
  ])('an event that is %s', (_, made, message) => {
    const event = { id: 'made-up', source: 'test', ...made };
    const forged = rewritten(sealed, (entries) => {
      entries.splice(failure - 1, 0, { ...entries[failure - 1], event, digest: digestOf(event) });
    });
    expect(verified(linesOf(forged)).findings).toMatchObject([
      { kind: 'forged', position: failure, message: expect.stringContaining(message) },
    ]);
  });

  test.each([
    ['was backdated', { time: '2019-01-01T00:00:00.000Z' }],
    ['has no time', { time: undefined }],
    ['claims to void a command', { voided: ['x-1'] }],
    ['is of an unknown kind', { kind: 'note' }],
    ['opens the cluster again', { kind: 'opened', policy: {} }],
    ['cannot be applied', { event: null }],
  ])('an entry that %s, even without deciding', (_, change) => {
    const faults = faultsAfter((entries) => Object.assign(entries[failure - 1], change), { decide: false });
    expect(faults).toEqual([['forged', failure]]);
  });

  test('an entry that two readers would read differently', () => {
    const body = JSON.stringify(sealed[1].entry).replace('"actor"', '"actor":"mallory","actor"');
    expect(faultsIn([lines[0], `{"hash":"${hash('sha256', body)}",${body.slice(1)}`])).toEqual([['forged', 2]]);
  });

  test.each([
    [99, 'newer-version'],
    [0, 'forged'],
  ])('a decision that hides behind allocator %i', (allocator, kind) => {
    expect(faultsAfter((entries) => Object.assign(entries[moving - 1], { allocator }))).toEqual([[kind, moving]]);
  });
});

describe("an older allocator's decisions", () => {
  const older = (entries) => {
    for (const entry of entries) if (entry.kind === 'decision') entry.allocator = 1;
  };
  const unproven = ({ clusters }) =>
    clusters.flatMap(({ chainOnly }) => chainOnly).filter(({ because }) => because === 'older-allocator');

  test.each([1, 2, 3])("are confirmed where today's makes the same, in random history %i", (seed) => {
    const own = randomEntries(seed).filter(({ entry }) => entry.cluster === 'default');
    const report = verified(linesOf(rewritten(own, older)));
    expect([report.sound, unproven(report)]).toEqual([true, []]);
    expect(report.clusters[0].confirmed).toEqual(verified(linesOf(own)).clusters[0].confirmed);
  });

  test('are applied where it would not, and that one is named', () => {
    const forged = rewritten(sealed, (entries) => {
      older(entries);
      entries[moving - 1].steps.find(({ type }) => type === 'move').why.fill = 0.99;
    });
    const report = verified(linesOf(forged));
    expect([report.sound, unproven(report)]).toEqual([
      true,
      [{ because: 'older-allocator', entries: 1, from: moving, to: moving }],
    ]);
  });
});

describe('only an anchor shows', () => {
  test('a changed sender, between the anchors that hold and the first that does not', () => {
    const forged = linesOf(rewritten(sealed, (entries) => Object.assign(entries[failure - 1], { actor: 'bob' })));
    expect(verified(forged).sound).toBe(true);
    expect(verified(forged, { anchors: [anchorAt(failure + 1), anchorAt(5)] }).findings).toMatchObject([
      { kind: 'anchor', position: failure + 1, message: expect.stringContaining(`positions 6 to ${failure + 1}`) },
    ]);
  });

  test('a ledger that was cut short, though a decision that is due is noted', () => {
    const cut = lines.slice(0, failure);
    expect(verified(cut)).toMatchObject({ sound: true, clusters: [{ owesDecision: true }] });
    expect(faultsIn(cut, { anchors: [anchorAt(lines.length)] })).toEqual([['anchor', lines.length]]);
  });

  test('a whole cluster that was left out', () => {
    const both = randomEntries(1, 20);
    const { entry, hash: kept } = both.findLast(({ entry }) => entry.cluster === 'other');
    const anchors = [parseAnchor(`other:${entry.position}:${kept.toUpperCase()}`)];
    expect(verified(linesOf(both), { anchors }).sound).toBe(true);
    const left = linesOf(both.filter(({ entry }) => entry.cluster !== 'other'));
    expect(verified(left, { anchors }).findings).toMatchObject([{ kind: 'anchor', cluster: 'other' }]);
  });
});
