import { fitsIn, type Vector } from '../../cluster/size.ts';
import type { Case } from '../case.ts';

/** The workloads for which placement found no node, by size, so that those too large for some room cost nothing. */
export class Stalled {
  readonly #bySize = new Map<string, { grains: Vector; cases: Set<Case> }>();

  get isEmpty(): boolean {
    return this.#bySize.size === 0;
  }

  /** It stays until it is woken, which gives it another turn in placement. */
  add(subject: Case) {
    const { grains } = subject.workload.size;
    const key = grains.join();
    const group = this.#bySize.get(key) ?? { grains, cases: new Set() };
    if (group.cases.has(subject)) return;
    this.#bySize.set(key, group);
    group.cases.add(subject);
    subject.watching.push({
      delete: () => group.cases.delete(subject) && group.cases.size === 0 && this.#bySize.delete(key),
    });
  }

  fittingIn(rooms: Vector[]): Case[] {
    const groups = [...this.#bySize.values()].filter(({ grains }) => rooms.some((room) => fitsIn(grains, room)));
    return groups.flatMap(({ cases }) => [...cases]);
  }
}
