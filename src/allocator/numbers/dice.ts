/** Seeded random numbers from integer arithmetic alone, so that every machine and engine draws the same. */
export class Dice {
  readonly #state = new Int32Array(1);

  constructor(seed: number) {
    this.#state[0] = Math.imul(seed + 1, 0x9e3779b1) | 1;
  }

  /** Thirty random bits, by xorshift. */
  #bits(): number {
    let bits = this.#state[0] ?? 1;
    bits ^= bits << 13;
    bits ^= bits >>> 17;
    bits ^= bits << 5;
    this.#state[0] = bits;
    return Math.imul(bits, 0x2545f491) >>> 2;
  }

  below(bound: number): number {
    return ((this.#bits() / 2 ** 30) * bound) | 0;
  }

  pick<T>(items: readonly T[]): T | undefined {
    return items.length > 0 ? items[this.below(items.length)] : undefined;
  }

  /** Above `x` with a chance of about 2^-x. Engines may round `Math.log` differently, so it counts zeros instead. */
  exponential(): number {
    const bits = this.#bits() | 1;
    const zeros = Math.clz32(bits);
    return zeros - ((bits << zeros) >>> 0) / 2 ** 31;
  }
}
