import type { Plan } from '../../contract/api/plan.ts';
import { formatDuration } from '../../contract/duration.ts';
import { because, describeCommand } from '../../contract/sentences.ts';
import { counted, table } from '../text.ts';
import { describeRebalance } from './imbalance.ts';

/** Where the event with an id stands, if it is from a file. */
export type Locate = (id: string | undefined, cause: string) => string;

function signOf({ type, data }: Plan['steps'][number]['command']): '+' | '~' | '-' {
  if (type === 'provision' || (type === 'start' && data.mode === 'create')) return '+';
  return type === 'stop' ? '-' : '~';
}

export function* describePlan({ steps, rejected, repeated, abandoned, rebalance, problems }: Plan, locate: Locate) {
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
