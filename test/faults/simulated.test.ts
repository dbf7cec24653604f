// SEEDS=7 or SEEDS=1..5000 picks other runs.
import { expect, test, vi } from 'vitest';
import { seeds, simulate } from './simulation.ts';

vi.mock('node:zlib', async (actual) => (await import('./zlib.ts')).onOneThread(await actual()));

test('the promise holds under simulated faults', { timeout: 3_600_000 }, async () => {
  const chosen = seeds('1..300');
  const totals = { faults: 0, entries: 0, commands: 0, deliveries: 0, snapshots: 0 };
  for (const seed of chosen) {
    const result = await simulate(seed);
    for (const name in totals) totals[name] += result[name];
  }
  console.log(`${chosen.length} seeds:`, totals);
  expect(Math.min(...Object.values(totals))).toBeGreaterThanOrEqual(chosen.length);
});

test('a seed decides the whole run', async () => {
  expect((await simulate(3)).world.lines()).toEqual((await simulate(3)).world.lines());
});

test.each([
  ['no fencing', /two writers/],
  ['input skipped', /lost: input/],
  ['acknowledged early', /two writers|lost|not in the ledger/],
  ['place kept ahead', /never delivered|out of order/],
])('a planted bug is caught: %s', async (bug, complaint) => {
  const untilCaught = async () => {
    for (let seed = 1; seed <= 200; seed++) await simulate(seed, bug);
  };
  await expect(untilCaught()).rejects.toThrow(complaint);
});
