// The embedded database in its thread, as `serve` runs it. The thread is the built one.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { startProjection } from '../../src/projector/background.ts';
import { QueryError, tooSlow } from '../../src/projector/projection.ts';
import { clearUntrusted, filesIn, markInUse, markSynced } from '../../src/projector/store/durability.ts';
import { Author, randomHistory, scratchDirectory } from './histories.ts';

async function authorOf(seed) {
  const author = await Author.open();
  randomHistory(author, seed)(50);
  await author.commit();
  return author;
}

function start(directory, { ledger, entries }) {
  const problems = [];
  const log = pino({ level: 'warn' }, { write: (line) => problems.push(JSON.parse(line).problem) });
  const projection = startProjection({ ledger, store: { directory }, log, queryTimeoutMs: 2000 });
  onTestFinished(projection.close);
  async function expectWhole() {
    const count = async () => (await projection.query('select count(*) from entries')).rows;
    await expect.poll(count, { timeout: 90_000, interval: 250 }).toEqual([[entries.length]]);
    expect((await projection.compare()).differences).toEqual([]);
  }
  return { ...projection, problems, expectWhole };
}

test('an endless or greedy query is stopped, and the rows outlive it', async () => {
  const projection = start(scratchDirectory(), await authorOf(1));
  await projection.expectWhole();
  const endless = 'select count(*) from (select generate_series(1, 1e15::bigint)) numbers';
  await expect(projection.query(endless)).rejects.toEqual(new QueryError(tooSlow(2000)));
  await projection.expectWhole();
  const greedy = `select length(repeat(x, 800000000) || 'y') from (select md5(now()::text)::char(1)::text x) one`;
  await expect(projection.query(greedy)).rejects.toThrow(/memory|stopped after/);
  await projection.expectWhole();
  expect(projection.problems.join()).not.toMatch('again from the ledger');
});

test("damaged files, and another ledger's rows, are replaced from the ledger", { timeout: 240_000 }, async () => {
  const [directory, author] = [scratchDirectory(), await authorOf(2)];
  const first = start(directory, author);
  await first.expectWhole();
  await first.close();

  const stranger = start(directory, await authorOf(3));
  await stranger.expectWhole();
  expect(stranger.problems).toEqual([expect.stringMatching(/another ledger.*again from the ledger/)]);
  await stranger.close();

  writeFileSync(join(filesIn(directory), 'global', 'pg_control'), 'torn');
  const healed = start(directory, author);
  await healed.expectWhole();
  expect(healed.problems).toEqual([expect.stringMatching('again from the ledger')]);
});

test.each([
  ['a clean stop', true, (directory) => markSynced(directory)],
  ['a killed process', true, (directory) => markInUse(directory)],
  ['a power cut', false, (directory) => writeFileSync(join(directory, 'state'), 'an earlier boot')],
  ['an unfinished first start', false, (directory) => rmSync(join(directory, 'state'), { force: true })],
])('after %s, keeping the files is %s', async (_, kept, end) => {
  const directory = scratchDirectory();
  mkdirSync(filesIn(directory));
  writeFileSync(join(filesIn(directory), 'table'), 'rows');
  await end(directory);
  await clearUntrusted(directory);
  expect(readdirSync(directory).includes('data')).toBe(kept);
});
