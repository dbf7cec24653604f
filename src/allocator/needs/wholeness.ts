import type { Copy } from '../../cluster/replica.ts';
import { quotaOf } from './quotas.ts';
import type { Survey } from './survey.ts';

/** Counts the ready replicas down as some leave: make before break. */
export class Wholeness {
  readonly #survey: Survey;
  readonly #groups = new Map<number, number>();
  #serving: number;
  /** Until the heir is primary, the role may have to go back. */
  readonly #handingOver: boolean;

  constructor(survey: Survey) {
    this.#survey = survey;
    const { copies, vacancy } = survey.subject.workload;
    this.#serving = survey.quiet.serving;
    this.#groups.set(0, this.#serving);
    for (const copy of survey.examined) this.#count(copy, 1);
    const isTaking = (copy: Copy) => copy.serving && (copy.role === 'promoting' || copy.heir);
    this.#handingOver = vacancy !== undefined && [...copies].some(isTaking);
  }

  /** Whether the workload and the copy's group have all their replicas without it. */
  without(copy: Copy): boolean {
    const survey = this.#survey;
    const own = Number(copy.serving);
    if (this.#handingOver) return false;
    // A workload on all nodes has no count to keep, but it must not lose its last copy of some data.
    if (survey.subject.spec.replicas === 'all') return !survey.subject.spec.stateful || this.#serving - own > 0;
    return (
      this.#serving - own >= survey.wanted && (this.#groups.get(copy.group) ?? 0) - own >= quotaOf(survey, copy.group)
    );
  }

  /** Call before the command that ends its service. */
  loses(copy: Copy) {
    this.#count(copy, -1);
  }

  #count(copy: Copy, by: number) {
    if (!copy.serving) return;
    this.#serving += by;
    this.#groups.set(copy.group, (this.#groups.get(copy.group) ?? 0) + by);
  }
}
