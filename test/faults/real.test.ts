// Real processes and servers. It does each injury once; `npm run faults` does FAULTS of them, on three brokers.
import { expect, test } from 'vitest';
import { INJURIES } from './injuries.ts';
import { fold, judge, unrest } from './judge.ts';
import { randomFrom } from './load.ts';
import { until } from './processes.ts';
import { expectRowsOf } from './rows.ts';
import { Site } from './site.ts';

const FAULTS = Number(process.env.FAULTS ?? 0);

function schedule(random) {
  const injuries = Object.entries(INJURIES);
  const once = injuries.filter(([, [share]]) => FAULTS > 0 || share >= 1).map(([name]) => name);
  const weighted = injuries.flatMap(([name, [share]]) => Array(2 * share).fill(name));
  return [...once, ...Array.from({ length: FAULTS - once.length }, () => random.pick(weighted))];
}

async function observe(site) {
  const values = (records) => records.map(({ value }) => value);
  const ledger = (await site.topic('allot.ledger')).map(values);
  const inputs = (await site.topic('allot.events')).map((records) =>
    records.map(({ offset, value }) => ({ offset, event: JSON.parse(value) })),
  );
  const commands = values((await site.topic('allot.commands', 'read_uncommitted')).flat()).map((text) =>
    JSON.parse(text),
  );
  return { ledger, inputs, commands, receipts: site.receipts };
}

test('the promise holds under real faults', { timeout: 300_000 + FAULTS * 30_000 }, async (context) => {
  const site = await new Site().start(context, randomFrom(Number(process.env.SEED ?? 1)), FAULTS > 0 ? 3 : 1);
  context.onTestFailed(() => console.error(site.processes.map(({ log }) => log.slice(-6000)).join('\n\n')));
  await site.placesReplicas();

  const done = {};
  for (const [i, name] of schedule(randomFrom(Number(process.env.SEED ?? 1))).entries()) {
    const startedAt = Date.now();
    await INJURIES[name][1](site);
    await site.placesReplicas();
    done[name] = (done[name] ?? 0) + 1;
    process.stderr.write(`${i + 1}: ${name} (${Date.now() - startedAt} ms)\n`);
  }

  await site.calm();
  let problems = [];
  const seen = await until(async () => {
    await site.submit(site.load.calm());
    const before = await observe(site);
    problems = unrest(fold(before.ledger.flat()));
    if (problems.length > 0) return false;
    const after = await observe(site);
    const sizes = ({ ledger, inputs, commands }) => `${[ledger.flat().length, inputs.flat().length, commands.length]}`;
    return sizes(before) === sizes(after) && after;
  }, 180_000).catch((error) => expect.fail(`${error.message}\n${problems.join('\n')}`));

  const totals = judge(seen);
  await expectRowsOf((query) => site.sql(query), seen.ledger);
  await until(site.api.isReady);
  expect((await site.allot('verify')).stdout).toMatch(/^Sound: .*Postgres agrees with the ledger/s);
  console.log(done, totals);
  expect(Math.min(...Object.values(totals))).toBeGreaterThan(0);
});
