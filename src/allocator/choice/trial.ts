import { exchange, reseat, type Seat, seat, seatHold } from '../../cluster/accounts.ts';
import type { Node } from '../../cluster/node.ts';
import { Copy } from '../../cluster/replica.ts';
import type { Hold, Workload } from '../../cluster/workload.ts';
import type { Context } from '../context.ts';

/**
 * Asks what would be if replicas came or went, by the same accounts as the fold keeps. Surveys must be taken before
 * it begins, since they are kept.
 */
export class Trial {
  readonly #context: Context;
  readonly #undo: (Seat | (() => void))[] = [];

  private constructor(context: Context) {
    this.#context = context;
  }

  /** Nothing of it remains afterwards, and only the index hears of it. */
  static run<T>(context: Context, experiment: (trial: Trial) => T): T {
    const { cluster, index } = context;
    const { observers } = cluster;
    const trial = new Trial(context);
    cluster.observers = [index, context.reach];
    try {
      return experiment(trial);
    } finally {
      trial.rewind(0);
      cluster.observers = observers;
    }
  }

  /** A place to `rewind` to. */
  get mark(): number {
    return this.#undo.length;
  }

  rewind(mark: number) {
    for (const change of this.#undo.splice(mark).reverse()) {
      if (typeof change === 'function') change();
      else exchange(this.#context.cluster, change);
    }
  }

  /** Puts a new replica on a node; with `heir`, one that is to be primary. */
  place(workload: Workload, node: Node, heir = false): Copy {
    const { cluster } = this.#context;
    const copy = new Copy(workload, { id: '', index: -1, copies: [], command: undefined }, node, workload.size);
    copy.heir = heir;
    workload.copies.add(copy);
    seat(cluster, copy, true);
    this.#undo.push(() => {
      workload.copies.delete(copy);
      seat(cluster, copy, false);
    });
    return copy;
  }

  /** Takes a copy off its node. */
  lift(copy: Copy) {
    seat(this.#context.cluster, copy, false);
    this.#undo.push(() => seat(this.#context.cluster, copy, true));
  }

  /** Puts a copy on another node, or in another role. */
  alter(copy: Copy, node: Node, role: Copy['role']): Seat {
    const left = reseat(this.#context.cluster, copy, node, role);
    this.#undo.push(left);
    return left;
  }

  /** Makes again a change that an earlier trial made to the same workload in the same state. */
  redo(altered: Seat) {
    exchange(this.#context.cluster, altered);
    this.#undo.push(altered);
  }

  liftHold(hold: Hold) {
    seatHold(this.#context.cluster, hold, false);
    this.#undo.push(() => seatHold(this.#context.cluster, hold, true));
  }
}
