import type { Observer } from '../../cluster/cluster.ts';
import type { Rebalance } from '../../cluster/fold/rebalance.ts';
import type { Node } from '../../cluster/node.ts';
import type { Head } from '../../cluster/open-command.ts';
import { isCommand } from '../../contract/entries.ts';
import type { RebalanceMemo } from '../../contract/rebalance.ts';
import type { Agenda } from '../agenda/agenda.ts';
import { Trial } from '../choice/trial.ts';
import type { Context } from '../context.ts';
import type { Draft } from '../draft.ts';
import { hasBudget, type Stage } from '../stages/stage.ts';
import { advance } from './advance.ts';
import { Rehearsal, type Take } from './rehearsal.ts';
import { Search } from './search.ts';

/** Plans a requested rebalance, and carries it out. It comes last: all else goes first, and every survey is taken. */
export class Rebalancing implements Stage, Observer {
  readonly #context: Context;
  readonly #agenda: Agenda;
  /** The entry at which it last found nothing to do. Not its position, which recurs in the copy that plans run on. */
  #idleAt: Head | undefined;
  #due = Number.POSITIVE_INFINITY;
  /** How the last search took the plan's steps, and the nodes that have changed since. They only save time. */
  #takes: Take[] = [];
  readonly #changed = new Set<Node>();

  constructor(context: Context, agenda: Agenda) {
    this.#context = context;
    this.#agenda = agenda;
  }

  /** When a node that a step waits for will have settled. */
  get nextWake(): number {
    const { cluster } = this.#context;
    return cluster.rebalance && this.#due > cluster.now ? this.#due : Number.POSITIVE_INFINITY;
  }

  node(node: Node) {
    if (this.#takes.length > 0) this.#changed.add(node);
  }

  hasWork(): boolean {
    const { cluster } = this.#context;
    return cluster.rebalance !== undefined && cluster.head !== this.#idleAt && hasBudget(cluster);
  }

  run(draft: Draft) {
    const context = this.#context;
    const { cluster } = context;
    const { rebalance } = cluster;
    if (!rebalance || !hasBudget(cluster)) return;
    if (rebalance.plan) this.#due = advance(context, this.#agenda, rebalance, draft);
    // A command is never kept waiting for a search in its own decision.
    else if (!draft.steps.some(isCommand)) draft.note(this.#search(rebalance));
    if (draft.steps.length === 0) this.#idleAt = cluster.head;
  }

  #search(rebalance: Rebalance): RebalanceMemo {
    // No survey tells of a change to a node that its workload has yet to reach.
    const earlier = this.#takes.filter(({ leg }) => !leg || !this.#changed.has(leg.to));
    this.#takes = [];
    this.#changed.clear();
    return Trial.run(this.#context, (trial) => {
      const rehearsal = new Rehearsal(this.#context, trial);
      const memo = new Search(rebalance, rehearsal).next(earlier);
      if (memo.type !== 'rebalance.planned') this.#takes = rehearsal.takes;
      return memo;
    });
  }
}
