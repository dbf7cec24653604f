import { expect } from 'vitest';
import { fold } from './judge.ts';

/** Waits for the views to show what the ledger's lines hold. */
export async function expectRowsOf(sql, ledger) {
  const sorted = (rows) => rows.map((row) => Object.values(row).join(' ')).sort();
  const placements = fold(ledger.flat()).flatMap(({ name, replicas }) =>
    [...replicas.values()].flatMap(({ id, copies }) => copies.map((copy) => [name, id, copy.node.name])),
  );
  const entries = ledger.flat().map((line) => JSON.parse(line));
  const events = entries.filter(({ kind }) => kind === 'event').map(({ cluster, event }) => [cluster, event.id]);
  const commands = entries.flatMap(({ steps = [] }) => steps.filter(({ sequence }) => sequence));
  const rows = async (query) => sorted(await sql(query));
  await expect
    .poll(() => rows('select count(*) from allot.events'), { timeout: 120_000 })
    .toEqual([`${events.length}`]);
  expect(await rows('select cluster, id from allot.events')).toEqual(sorted(events));
  await expect.poll(() => rows('select cluster, replica, node from allot.placements')).toEqual(sorted(placements));
  expect(await rows('select count(*) from allot.commands')).toEqual([`${commands.length}`]);
}
