import type { Copy } from '../../cluster/replica.ts';
import type { Case } from '../case.ts';
import { Baseline, NONE_QUIET, Quiet } from './baseline.ts';
import type { Survey } from './survey.ts';

/** Fewer copies are judged sooner than a baseline is kept. */
const FEWEST_COPIES = 8;

const inOrderOfMaking = (a: Copy, b: Copy) => a.placedAt - b.placedAt || a.placedBy - b.placedBy;

/** Whether only a change to a copy or its node can make it unwanted. Skew is mended by moves, and condemns no copy. */
export const judgesEachAlone = ({ spec, rules, workload }: Case) =>
  workload.deployed && !spec.exclusive && spec.groups === 1 && rules.both.live.every((rule) => 'spread' in rule.spec);

/** Keeps one workload's baseline, and draws a new one once that costs less than the surveys have since the last. */
export class Surveyor {
  #baseline: Baseline | undefined;
  #examined = 0;

  /** The copies to take on trust, and those to look at. */
  divide({ workload }: Case): { quiet: Quiet; examined: Copy[] } {
    const baseline = workload.deployed ? this.#baseline : undefined;
    if (!baseline) return { quiet: NONE_QUIET, examined: [...workload.copies] };
    const examined = [...baseline.stirred].filter((copy) => workload.copies.has(copy));
    return { quiet: new Quiet(baseline), examined: examined.sort(inOrderOfMaking) };
  }

  learn(survey: Survey) {
    const { size } = survey.subject.workload.copies;
    if (size < FEWEST_COPIES) return;
    this.#examined += this.#baseline?.stirred.size ?? size;
    if (this.#examined <= 3 * size || !judgesEachAlone(survey.subject)) return;
    this.#examined = 0;
    this.#baseline = new Baseline(survey);
  }

  stir(copy: Copy) {
    this.#baseline?.stir(copy);
  }
}
