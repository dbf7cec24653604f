import type { Command } from 'commander';
import type { Plan } from '../contract/api/plan.ts';
import { formatDuration } from '../contract/duration.ts';
import { because, describeCommand } from '../simulator/sentences.ts';
import { readSoundEvents } from './event-files.ts';
import { faultAt } from './files.ts';
import { describeRebalance } from './imbalance.ts';
import { ask, type ReadingOptions, withReadingOptions } from './reading.ts';
import { counted, show, table } from './text.ts';

/** Where the event with an id stands, if it is from a file. */
type Locate = (id: string | undefined, cause: string) => string;

function signOf({ type, data }: Plan['steps'][number]['command']): '+' | '~' | '-' {
  if (type === 'provision' || (type === 'start' && data.mode === 'create')) return '+';
  return type === 'stop' ? '-' : '~';
}

function* describe({ steps, rejected, repeated, abandoned, rebalance, problems }: Plan, locate: Locate) {
  for (const { id, reason, message } of rejected) yield `! ${locate(id, `would be rejected as ${reason}: ${message}`)}`;
  if (repeated > 0) yield `${counted(repeated, 'event')} came before, and would change nothing.`;
  const rows = steps.map(({ command }) => [
    `${signOf(command)} ${describeCommand(command)}`,
    `# ${because(command.data.reason)}`,
  ]);
  for (const [i, line] of table([], rows).entries()) {
    const after = steps[i]?.after ?? 0;
    if (after > (steps[i - 1]?.after ?? 0)) yield* [...(i > 0 ? [''] : []), `After ${formatDuration(after)}:`];
    yield line;
  }
  if (steps.length > 0) yield '';
  if (rebalance) yield* [...describeRebalance(rebalance), ''];
  const left = [
    ...abandoned.map(({ workload, missing }) => `${workload} gives up ${counted(missing, 'replica')}`),
    ...problems.map(({ message }) => message),
  ];
  if (left.length > 0) yield* ['Afterwards:', ...left.map((message) => `! ${message}`), ''];
  const count = (sign: string) => steps.filter(({ command }) => signOf(command) === sign).length;
  yield steps.length === 0
    ? 'Plan: no commands.'
    : `Plan: ${count('+')} to add, ${count('~')} to change, ${count('-')} to remove.`;
}

export async function showPlan(events: unknown[], options: ReadingOptions, locate: Locate = (_, cause) => cause) {
  const plan = await ask(options, { path: 'plan', body: events }, async (cluster) => {
    const [{ planOf }, { Worker }] = await Promise.all([import('../audit/plan.ts'), import('../worker/worker.ts')]);
    const worker = new Worker();
    worker.adopt(cluster);
    return planOf(worker, events);
  });
  if (plan.rejected.length > 0) process.exitCode = 1;
  await show(plan, options, () => describe(plan, locate));
}

export function declare(command: Command) {
  withReadingOptions(command)
    .argument('<file...>', 'JSON Lines, a JSON array or YAML; "-" is standard input')
    .action(async (paths: string[], options: ReadingOptions) => {
      const placed = await readSoundEvents(paths, { cluster: options.cluster, idPrefix: 'plan' });
      const byId = new Map(placed.map((one) => [one.id, one]));
      const locate: Locate = (id, cause) => {
        const place = byId.get(id ?? '');
        return place ? faultAt(place.path, place.line, cause).message : cause;
      };
      const events = placed.map(({ event }) => event);
      await showPlan(events, { ...options, cluster: options.cluster || placed[0]?.cluster }, locate);
    });
}
