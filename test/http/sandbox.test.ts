// The API keeps one warm copy of a cluster for plans. Whatever was tried on it before, it must answer as a fresh one.
import { expect, test } from 'vitest';
import { planOf } from '../../src/audit/plan.ts';
import { statusOf } from '../../src/audit/status/status.ts';
import { Cluster } from '../../src/cluster/cluster.ts';
import { evolve } from '../../src/cluster/evolve.ts';
import { restore, snapshot } from '../../src/cluster/snapshot.ts';
import { Sandbox } from '../../src/http/model/sandbox.ts';
import { Worker } from '../../src/worker/worker.ts';
import { randomHistory, seeds } from '../support/histories.ts';
import { event, play, stamped } from '../support/play.ts';

const EVERY = 13;

function coldPlan(lines, events) {
  const worker = new Worker();
  worker.adopt(restore(lines));
  return planOf(worker, events);
}

test.each(seeds(9))('plans change nothing live, and agree with those of a cold copy (seed %i)', (seed) => {
  const { events, executor } = randomHistory(seed, 80);
  const upsets = randomHistory(-seed, 200).events.filter(({ type }) => type);
  const live = new Cluster('default');
  let sandbox = new Sandbox(live);
  let commands = 0;
  for (const [i, sealed] of play(events, executor).ledger.entries()) {
    evolve(live, sealed);
    if (i % EVERY !== EVERY - 1) continue;
    const lines = [...snapshot(live)];
    for (const tried of [[upsets[i % upsets.length]], [event('rebalance.requested')]]) {
      const whole = stamped(tried).map(({ time, ...one }) => ({ ...one, source: 'plan' }));
      if (!sandbox.mirror.isUsable) {
        sandbox.mirror.detach();
        sandbox = new Sandbox(live);
      }
      const plan = sandbox.run((_, worker) => planOf(worker, whole));
      expect(plan, `${JSON.stringify(tried)} at ${i + 1}`).toEqual(coldPlan(lines, whole));
      commands += plan.steps.length;
    }
    expect([...snapshot(live)]).toEqual(lines);
    expect(statusOf(live)).toEqual(statusOf(restore(lines)));
  }
  expect(commands).toBeGreaterThan(0);
});
