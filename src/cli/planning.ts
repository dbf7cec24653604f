// What `plan` and `send --plan` share.
import { ask, type ReadingOptions } from './reading.ts';
import { show } from './text.ts';
import { describePlan, type Locate } from './views/plan.ts';

export async function showPlan(events: unknown[], options: ReadingOptions, locate: Locate = (_, cause) => cause) {
  const plan = await ask(options, { path: 'plan', body: events }, async (cluster) => {
    const [{ planOf }, { Worker }] = await Promise.all([import('../audit/plan.ts'), import('../worker/worker.ts')]);
    const worker = new Worker();
    worker.adopt(cluster);
    return planOf(worker, events);
  });
  if (plan.rejected.length > 0) process.exitCode = 1;
  await show(plan, options, () => describePlan(plan, locate));
}
