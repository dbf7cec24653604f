import type { Cluster } from '../../cluster/cluster.ts';
import type { Agenda } from '../agenda/agenda.ts';
import { type Inbox, Line } from '../agenda/queue.ts';
import type { Case } from '../case.ts';
import type { Draft } from '../draft.ts';

/** One kind of work in a decision. */
export interface Stage {
  /** False only if `run` would add nothing. */
  hasWork(): boolean;
  run(draft: Draft): void;
}

/** A stage that takes one workload at a time. */
export interface Duty {
  /** A quick look at whether `turn` is worth taking. */
  concerns(subject: Case): boolean;
  /** Adds steps, or else sets the watches for when it could. After any step the workload gets another turn. */
  turn(subject: Case, draft: Draft): void;
  /** While this is false, the workloads stay in line. */
  mayRun?(): boolean;
}

/** Whether the policy allows one more voluntary change. */
export const hasBudget = ({ moving, policy }: Cluster) => moving < policy.maxMoves && !policy.frozen;

export const isOpen = (subject: Case) => !subject.closed && subject.workload.fault === undefined;

/** If the allocator throws, that is recorded and the workload is set aside, so that the others go on. */
export function guarded<T>(subject: Case, draft: Draft, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    draft.fail(error, subject.workload.name);
    return undefined;
  }
}

/**
 * Always gives the turn to the first workload in line that has something to do. One that is asleep has nothing, so
 * the steps are the same however many are in line: that is what makes a loaded state decide like a live one.
 */
export class InTurn implements Stage {
  readonly inbox: Inbox;
  readonly #line = new Line();
  readonly #agenda: Agenda;
  readonly #duty: Duty;

  constructor(agenda: Agenda, duty: Duty) {
    this.inbox = agenda.inbox();
    this.#agenda = agenda;
    this.#duty = duty;
  }

  hasWork(): boolean {
    return !(this.inbox.isEmpty && this.#line.isEmpty) && (this.#duty.mayRun?.() ?? true);
  }

  run(draft: Draft) {
    const duty = this.#duty;
    while (!draft.isFull && this.hasWork()) {
      for (let woken = this.inbox.take(); woken; woken = this.inbox.take()) {
        const subject = woken;
        if (isOpen(subject) && concerns(duty, subject)) this.#line.add(subject);
      }
      const subject = this.#line.take();
      if (!subject || !isOpen(subject)) continue;
      const before = draft.steps.length;
      guarded(subject, draft, () => duty.concerns(subject) && duty.turn(subject, draft));
      if (draft.steps.length === before) continue;
      this.#agenda.workload(subject.workload);
      this.#agenda.settle();
    }
  }
}

/** A fault is recorded in the workload's turn, so that its place in the decision is the same every time. */
function concerns(duty: Duty, subject: Case): boolean {
  try {
    return duty.concerns(subject);
  } catch {
    return true;
  }
}
