// The shapes between a full one and the smallest that is acceptable.
import { compareText } from '../../cluster/node.ts';
import { InputError } from '../../contract/errors.ts';
import { formatQuantity, fromGrains, isBytes, type Resources, toGrains } from '../../contract/quantity.ts';
import type { WorkloadSpec } from '../../contract/workload.ts';

/** A resource shrinks in so many equal steps, which keeps the tiers few. */
const STEPS = 16;
const PARTS = ['resources', 'primaryResources'] as const;

const amountIn = (amounts: Resources, name: string) => (Object.hasOwn(amounts, name) ? amounts[name] : undefined);

/** So many steps from the least to the most, rounded down to a mebibyte, a millicore or a whole one. */
function between(name: string, least: number, most: number, steps: number): number {
  if (steps === STEPS) return most;
  const [low, high] = [toGrains(name, least), toGrains(name, most)];
  const unit = toGrains(name, isBytes(name) ? 2 ** 20 : name === 'cpu' ? 0.001 : 1);
  return fromGrains(name, Math.max(low, Math.floor((low + ((high - low) * steps) / STEPS) / unit) * unit));
}

export class Shrinking {
  readonly #full: WorkloadSpec;
  readonly #least: WorkloadSpec;
  readonly #names: string[];

  /** What the smallest shape leaves out does not shrink. */
  constructor(full: WorkloadSpec, least: WorkloadSpec) {
    this.#full = full;
    this.#least = least;
    for (const part of PARTS) {
      for (const [name, amount] of Object.entries(least[part])) {
        const most = amountIn(full[part], name) ?? 0;
        if (amount <= most) continue;
        const [small, large] = [amount, most].map((one) => formatQuantity(name, one));
        throw new InputError(
          `the shape to shrink to has more ${part}.${name} than the shape: ${small} against ${large}`,
        );
      }
    }
    this.#names = [...new Set(PARTS.flatMap((part) => Object.keys(least[part])))].sort(compareText);
  }

  /** `steps` says how far each resource has grown from its least. */
  shapeAt(steps: ReadonlyMap<string, number>): WorkloadSpec {
    const [resources = {}, primaryResources = {}] = PARTS.map((part) =>
      Object.fromEntries(
        Object.entries(this.#full[part]).map(([name, most]) => [
          name,
          between(name, amountIn(this.#least[part], name) ?? most, most, steps.get(name) ?? 0),
        ]),
      ),
    );
    return { ...this.#full, resources, primaryResources };
  }

  /** Grows the smallest shape as far as it fits, the resources that the most nodes lack last. */
  largest(fits: (shape: WorkloadSpec) => boolean, lacks: (name: string) => number): WorkloadSpec | undefined {
    const steps = new Map<string, number>();
    if (!fits(this.shapeAt(steps))) return undefined;
    for (const name of this.#names.toSorted((a, b) => lacks(a) - lacks(b))) {
      let [fitting, tooMany] = [0, STEPS + 1];
      while (tooMany - fitting > 1) {
        const middle = (fitting + tooMany) >> 1;
        if (fits(this.shapeAt(steps.set(name, middle)))) fitting = middle;
        else tooMany = middle;
      }
      steps.set(name, fitting);
    }
    return this.shapeAt(steps);
  }
}
