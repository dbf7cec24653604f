// What events would do: the real worker decides, on a copy, and a simulated executor answers.

import type { Plan } from '../contract/api/plan.ts';
import { isCommand } from '../contract/entries.ts';
import { InputError } from '../contract/errors.ts';
import { quote } from '../contract/fields.ts';
import { LIMITS } from '../contract/limits.ts';
import { EXECUTOR, Simulation } from '../simulator/simulation.ts';
import type { Worker } from '../worker/worker.ts';
import { bare } from './commands.ts';
import { problemsAtHead } from './status/status.ts';

const subjectOf = (event: unknown) =>
  typeof event === 'object' && event !== null && 'subject' in event ? event.subject : undefined;

/** `worker` holds the one cluster, which is changed. `now` is when the events would be sent. */
export function planOf(worker: Worker, events: unknown[], now = 0, most: number = LIMITS.commandsInPlan): Plan {
  const [machine] = worker.machines.values();
  if (!machine) throw new TypeError('a plan needs a cluster');
  const { cluster } = machine;
  const stray = events.findIndex((event) => subjectOf(event) !== cluster.name);
  if (stray >= 0) {
    throw new InputError(
      `a plan is for one cluster, but the subject of event ${stray + 1} is not ${quote(cluster.name)}`,
    );
  }
  const start = Math.max(now, cluster.now);
  const plan: Plan = { ...cluster.head, repeated: events.length, rejected: [], steps: [], abandoned: [], problems: [] };
  for (const entries of new Simulation({ worker, start }).run(events)) {
    for (const { entry } of entries) {
      if (entry.kind === 'rejection')
        plan.rejected.push({ id: entry.event.id, reason: entry.reason, message: entry.message });
      if (entry.kind === 'rejection' || (entry.kind === 'event' && entry.event.source !== EXECUTOR)) plan.repeated--;
      for (const step of entry.kind === 'decision' ? entry.steps : []) {
        if (isCommand(step)) plan.steps.push({ after: Date.parse(entry.time) - start, command: bare(step) });
        else if (step.type === 'workload.abandoned') plan.abandoned.push(step.data);
        else if (step.type === 'rebalance.planned') plan.rebalance ??= step.data;
      }
    }
    if (plan.steps.length > most)
      throw new InputError(`this plan has more than ${most} commands; try fewer events at a time`);
  }
  plan.problems = problemsAtHead(cluster);
  return plan;
}
