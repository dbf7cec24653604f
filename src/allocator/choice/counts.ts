/** A count for each domain. It may begin from other counts, which must not change afterwards, without copying them. */
export class Counts {
  readonly #own = new Map<string, number>();
  readonly #under: Counts | undefined;
  /** How many domains have any. */
  size: number;

  constructor(under?: Counts) {
    this.#under = under;
    this.size = under?.size ?? 0;
  }

  get(domain: string): number {
    return this.#own.get(domain) ?? this.#under?.get(domain) ?? 0;
  }

  change(domain: string, by: number) {
    const before = this.get(domain);
    this.#own.set(domain, before + by);
    this.size += Number(before === 0) - Number(before + by === 0);
  }

  /** Visits the domains that have any, in no set order. */
  each(visit: (count: number, domain: string) => void) {
    for (const [domain, count] of this.#own) if (count > 0) visit(count, domain);
    this.#under?.each((count, domain) => this.#own.has(domain) || visit(count, domain));
  }
}
