import TinyQueue from 'tinyqueue';
import { byName } from '../../cluster/node.ts';
import type { Case } from '../case.ts';

/** The workloads that one stage is still to look at. */
export class Inbox {
  readonly #bit: number;
  #cases: Case[] = [];

  constructor(stage: number) {
    this.#bit = 1 << stage;
  }

  get isEmpty(): boolean {
    return this.#cases.length === 0;
  }

  add(subject: Case) {
    if (subject.queued & this.#bit) return;
    subject.queued |= this.#bit;
    this.#cases.push(subject);
  }

  take(): Case | undefined {
    const subject = this.#cases.pop();
    if (subject) subject.queued &= ~this.#bit;
    return subject;
  }
}

/** Workloads by priority, then name. Each stands in it once at most. */
export class Line {
  readonly #heap = new TinyQueue<Case>(
    [],
    (a, b) => b.spec.priority - a.spec.priority || byName(a.workload, b.workload),
  );
  readonly #waiting = new Set<Case>();

  get isEmpty(): boolean {
    return this.#waiting.size === 0;
  }

  add(subject: Case) {
    if (this.#waiting.has(subject)) return;
    this.#waiting.add(subject);
    this.#heap.push(subject);
  }

  take(): Case | undefined {
    const subject = this.#heap.pop();
    if (subject) this.#waiting.delete(subject);
    return subject;
  }
}
