import type { Cluster } from '../cluster/cluster.ts';
import type { Head } from '../cluster/open-command.ts';
import type { Step } from '../contract/entries.ts';
import { Agenda } from './agenda/agenda.ts';
import { Rebalancing } from './balance/rebalancing.ts';
import { Context } from './context.ts';
import { Draft } from './draft.ts';
import { Repacking } from './packing/repacking.ts';
import { changes } from './stages/changes.ts';
import { improvements } from './stages/improvements.ts';
import { Placement } from './stages/placement.ts';
import { review } from './stages/review.ts';
import { failover, roles } from './stages/roles.ts';
import { Spares } from './stages/spares.ts';
import { InTurn, type Stage } from './stages/stage.ts';
import { upkeep } from './stages/upkeep.ts';

/** Raise it with any change to what is decided. `verify` lets only an older version's decisions differ. */
export const ALLOCATOR_VERSION = 2;

/**
 * Closes the gap between the requests and the cluster, a safe step at a time. A decision depends on the cluster's state
 * alone; all that is kept here only spares looking at what has not changed.
 */
export class Allocator {
  readonly #context: Context;
  readonly #agenda: Agenda;
  readonly #rebalancing: Rebalancing;
  readonly #stages: Stage[];

  constructor(cluster: Cluster) {
    const context = new Context(cluster);
    const agenda = new Agenda(context);
    const last = new InTurn(agenda, review);
    const repacking = new Repacking(context, agenda);
    this.#rebalancing = new Rebalancing(context, agenda);
    this.#context = context;
    this.#agenda = agenda;
    this.#stages = [
      new Spares(context),
      new InTurn(agenda, upkeep),
      new InTurn(agenda, failover),
      new Placement(agenda, last.inbox, repacking.stalled, context.deferrals),
      repacking,
      new InTurn(agenda, roles),
      new InTurn(agenda, changes(cluster)),
      new InTurn(agenda, improvements(cluster)),
      last,
      this.#rebalancing,
    ];
    cluster.observers = [...cluster.observers, context.index, context.reach, agenda, this.#rebalancing];
  }

  /** The cluster with its indexes, up to date, for asking questions of it. */
  get context(): Context {
    this.#agenda.catchUp();
    return this.#context;
  }

  /** False only if `decide` would give no steps. */
  hasWork(): boolean {
    const { cluster, deferrals } = this.context;
    return cluster.fault === undefined && (deferrals.isDue || this.#stages.some((stage) => stage.hasWork()));
  }

  /** When the next timer is due, or Infinity. `hopeless: false` leaves out retries of what keeps failing. */
  nextWake({ hopeless } = { hopeless: true }): number {
    return Math.min(this.context.watches.nextAlarm(hopeless), this.#rebalancing.nextWake);
  }

  /**
   * Makes the decision that will stand at `head`, folding each step into the cluster as it goes. To explain a past
   * choice, it can be stopped `before` the command with that sequence.
   */
  decide(head: Head, before = Number.POSITIVE_INFINITY): Step[] {
    const { cluster, deferrals } = this.context;
    for (const subject of deferrals.reset()) this.#agenda.wake(subject);
    const draft = new Draft(cluster, head, before);
    try {
      for (const stage of cluster.fault === undefined ? this.#stages : []) {
        if (draft.isFull) break;
        stage.run(draft);
        this.#agenda.settle();
      }
    } catch (error) {
      draft.fail(error);
    }
    return draft.steps;
  }
}
