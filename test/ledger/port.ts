// What every adapter of the ledger's port must do.
import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { entriesOf, offsetAfter, snapshotOf } from '../../src/ledger/seek.ts';
import { saveSnapshot } from '../../src/ledger/snapshots.ts';
import { linesIn, linesOf, notes } from './entries.ts';

/** Ten commits of ten entries of cluster "a", each followed by a snapshot. */
async function withSnapshots(ledger, filler = '') {
  const writer = await ledger.writer(0);
  const offsets = [];
  for (let position = 10; position <= 100; position += 10) {
    const entries = [...notes('a', position - 9, 10), ...notes('b', position / 10, 1, '"cluster":"a"')];
    const { start, next } = await writer.append({ entries });
    const clusters = [
      { cluster: 'empty', position: 1, time: '', lines: [] },
      { cluster: 'a', position, time: '', lines: [`state at ${position}`, 'é'] },
      { cluster: 'b', position: position / 10, time: '', lines: [position === 100 ? filler : ''] },
    ];
    await saveSnapshot(ledger, 0, { offset: next, anchor: { offset: start, hash: entries.at(-1).hash }, clusters });
    offsets.push(next);
  }
  return offsets;
}

export function behavesAsALedger(open) {
  test('reads back what was appended, from any offset that it gave', async () => {
    const ledger = await open();
    const writer = await ledger.writer(0);
    const [first, second] = [notes('a', 1, 3, 'é\u2028𝄞'), notes('a', 4, 2)];
    const span = await writer.append({ entries: first });
    await writer.append({ entries: [] });
    await writer.append({ entries: second });
    await expect.poll(() => linesIn(ledger)).toEqual(linesOf(first, second));
    expect(await linesIn(ledger, 0, span.next)).toEqual(linesOf(second));
    await expect(linesIn(ledger, 0, 1e9)).rejects.toThrow(/1000000000/);
  });

  test('takes a commit, and an entry, far larger than a Kafka batch', async () => {
    const ledger = await open();
    const entries = [...notes('a', 1, 3000, 'x'.repeat(1000)), ...notes('a', 3001, 2, '€'.repeat(1_000_000))];
    const { next } = await (await ledger.writer(0)).append({ entries });
    await expect.poll(() => ledger.end(0)).toBeGreaterThanOrEqual(next);
    let seen = 0;
    for await (const batch of ledger.read(0, 0)) {
      seen += batch.lines.length;
      expect((await linesIn(ledger, 0, batch.next)).join() === linesOf(entries.slice(seen)).join()).toBe(true);
    }
    expect(seen).toBe(entries.length);
  });

  test('a follower gets new entries, and ends when told to', async () => {
    const ledger = await open();
    const stop = new AbortController();
    const seen = [];
    const following = (async () => {
      for await (const { lines } of ledger.read(0, 0, stop.signal)) seen.push(...lines);
    })();
    await (await ledger.writer(0)).append({ entries: notes('a', 1, 2) });
    await expect.poll(() => seen).toEqual(linesOf(notes('a', 1, 2)));
    stop.abort();
    await following;
  });

  test('a new writer fences the one before', async () => {
    const ledger = await open();
    const deposed = await ledger.writer(0);
    await deposed.append({ entries: notes('a', 1, 1) });
    const successor = await ledger.writer(0);
    expect(await linesIn(ledger)).toEqual(linesOf(notes('a', 1, 1)));
    await expect(deposed.append({ entries: notes('a', 2, 1, 'deposed') })).rejects.toThrow();
    await successor.append({ entries: notes('a', 2, 1, 'successor') });
    await expect.poll(() => linesIn(ledger)).toEqual(linesOf(notes('a', 1, 1), notes('a', 2, 1, 'successor')));
  });

  test('snapshots lead to any position of a cluster', async () => {
    const ledger = await open();
    const filler = randomBytes(1_500_000).toString('hex');
    const offsets = await withSnapshots(ledger, filler);
    expect(await offsetAfter(ledger, 'a', 9)).toBe(0);
    expect(await offsetAfter(ledger, 'a', 30)).toBe(offsets[2]);
    expect(await offsetAfter(ledger, 'a', 39)).toBe(offsets[2]);
    expect(await snapshotOf(ledger, 'a', (head) => head.position <= 75)).toMatchObject({
      position: 70,
      offset: offsets[6],
      lines: ['state at 70', 'é'],
    });
    expect((await snapshotOf(ledger, 'b')).lines[0] === filler).toBe(true);
    expect(await snapshotOf(ledger, 'c')).toBeUndefined();
    const positions = [];
    for await (const found of entriesOf(ledger, 'a', { after: 87 }))
      positions.push(...found.map((s) => s.entry.position));
    expect(positions).toEqual(Array.from({ length: 13 }, (_, i) => 88 + i));
  });

  test('a snapshot that is damaged, or of another ledger, is passed over', async () => {
    const ledger = await open();
    const offsets = await withSnapshots(ledger);
    const shelf = ledger.shelf(0);
    await shelf.offsets();
    const stored = [];
    for await (const piece of shelf.get(offsets[9])) stored.push(piece);
    await shelf.put(offsets[9], Buffer.concat(stored).subarray(0, -6));
    await shelf.put(offsets[8], Buffer.from('not a snapshot'));
    const clusters = [{ cluster: 'a', position: 80, time: '', lines: ['foreign'] }];
    await saveSnapshot(ledger, 0, { offset: offsets[7], anchor: { offset: 0, hash: 'f'.repeat(64) }, clusters });
    expect((await snapshotOf(ledger, 'a')).position).toBe(70);
    expect(await offsetAfter(ledger, 'a', 95)).toBe(offsets[6]);
  });
}
