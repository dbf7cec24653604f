// The imbalance and a rebalance's plan, for people.
import type { Status } from '../../contract/api/status.ts';
import { formatQuantity } from '../../contract/quantity.ts';
import type { Imbalance, RebalancePlan } from '../../contract/rebalance.ts';
import { counted, table } from '../text.ts';

function partsOf({ used, reserved, idle }: Imbalance): [string, number][] {
  const reserve: [string, number][] = [
    ['reserved', reserved],
    ['idle', idle],
  ];
  return [...Object.entries(used), ...reserve];
}

/** `Imbalance 0.310: cpu 0.250, memory 0.060.` */
export function describeImbalance(imbalance: Imbalance): string {
  const parts = partsOf(imbalance).flatMap(([name, part]) => (part > 0 ? `${name} ${part.toFixed(3)}` : []));
  return `Imbalance ${imbalance.score.toFixed(3)}${parts.length > 0 ? `: ${parts.join(', ')}` : ''}.`;
}

export function describeProgress({ position, plan, steps }: NonNullable<Status['rebalance']>): string {
  const state = plan
    ? `has ${counted(steps, 'step')} left on the way to ${plan.after.score.toFixed(3)}`
    : 'is not planned yet';
  return `The rebalance requested at position ${position} ${state}.`;
}

export function* describeRebalance({ before, after, relocations, handOvers, disk, cutShort }: RebalancePlan) {
  const data = disk > 0 ? `${formatQuantity('disk', disk)} to copy` : 'no data to copy';
  yield `Rebalance: ${counted(relocations, 'replica')} to move, ${counted(handOvers, 'hand-over')}, ${data}.`;
  const later = partsOf(after);
  yield* table(
    ['', 'BEFORE', 'AFTER'],
    [
      ['imbalance', before.score.toFixed(3), after.score.toFixed(3)],
      ...partsOf(before).map(([name, part], i) => [`  ${name}`, part.toFixed(3), later[i]?.[1].toFixed(3)]),
      ['overfilled nodes', String(before.overfilled), String(after.overfilled)],
      ['reserve breaches', String(before.breaches), String(after.breaches)],
    ],
  );
  if (cutShort) yield 'The budget is spent; a larger one might gain more.';
}
