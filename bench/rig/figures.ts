// How every benchmark takes its figures and prints them.
import { setTimeout as sleep } from 'node:timers/promises';

export const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
export const quantile = (values, q) => values.toSorted((a, b) => a - b)[Math.ceil(q * values.length) - 1];
export const median = (values) => quantile(values, 0.5);

export async function until(condition, everyMs = 5) {
  while (!(await condition())) await sleep(everyMs);
}

export async function millisOf(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The median of each measure. They take turns, so that a slow spell of the machine falls on all alike. */
export async function inTurns(rounds, measures) {
  const taken = measures.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [i, measure] of measures.entries()) taken[i].push(await measure(round));
  }
  return taken.map(median);
}

export const written = (figure) =>
  figure.toLocaleString('en', figure < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

/** One line: the figure, the floor or peer of the same run in the same unit, and the first divided by the second. */
export function report(what, figure, unit, beside?: [name: string, figure: number]) {
  const ratio = beside ? `${(figure / beside[1]).toFixed(2).padStart(7)} x ${beside[0]} (${written(beside[1])})` : '';
  console.log(`  ${what.padEnd(48)}${written(figure).padStart(10)} ${unit.padEnd(9)}${ratio}`.trimEnd());
}
