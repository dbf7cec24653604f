// A plan's steps, taken on trial in the cluster itself, so that the allocator's rules can judge the next one.
import type { Node } from '../../cluster/node.ts';
import type { Copy } from '../../cluster/replica.ts';
import type { Workload } from '../../cluster/workload.ts';
import { millis } from '../../contract/duration.ts';
import type { PlannedStep } from '../../contract/rebalance.ts';
import type { Tally } from '../choice/tally.ts';
import type { Trial } from '../choice/trial.ts';
import type { Context } from '../context.ts';
import { copyOn, Destinations, isAtRest, mayHandOver, mayTakeRoleAlong, roleAtStart } from './verdicts.ts';

/** The bytes that relocating it copies. */
export const diskOf = ({ workload: { spec } }: Copy) => (spec.stateful ? (spec.resources.disk ?? 0) : 0);

interface Travels {
  legs: { from: Node; to: Node }[];
  /** Made from the legs when they are asked for. */
  known?: { tally: Tally; reached: Set<Node> };
}

function noteLeg({ tally, reached }: NonNullable<Travels['known']>, { from, to }: Travels['legs'][number]) {
  tally.release(from);
  tally.add(to);
  reached.add(to);
}

export class Rehearsal {
  readonly context: Context;
  readonly steps: PlannedStep[] = [];
  /** Moves that could not be ordered, which later searches leave out. */
  readonly deadEnds = new Map<Copy, Node[]>();
  readonly #trial: Trial;
  readonly #taken: { mark: number; travels?: Travels }[] = [];
  readonly #travels = new Map<Workload, Travels>();

  /** It begins where the commands under way will end, unless they are overdue. */
  constructor(context: Context, trial: Trial) {
    const { commands, now, policy } = context.cluster;
    this.context = context;
    this.#trial = trial;
    const recent = new Date(now - millis(policy.overdueAfter)).toISOString();
    for (const { copy, stalled, entry } of commands.values()) {
      const leaving = copy?.ending ? copy : copy?.predecessor;
      if (leaving?.node.copies.has(leaving) && !stalled && entry.time > recent) trial.lift(leaving);
    }
  }

  #surveyOf({ workload }: Copy) {
    return this.context.caseOf(workload).survey;
  }

  #known(copy: Copy): Travels['known'] {
    const travels = this.#travels.get(copy.workload);
    if (!travels || travels.known) return travels?.known;
    travels.known = { tally: this.#surveyOf(copy).tally.copy(), reached: new Set() };
    for (const leg of travels.legs) noteLeg(travels.known, leg);
    return travels.known;
  }

  /** None leaves a node that one of its kind has reached: that one moves once, and nothing is shuffled. */
  mayLeave(copy: Copy): boolean {
    return isAtRest(copy, this.#surveyOf(copy)) && !this.#known(copy)?.reached.has(copy.node);
  }

  destinationsOf(copy: Copy, withRole: boolean): Destinations {
    return new Destinations(this.#surveyOf(copy), copy, withRole, this.#known(copy)?.tally);
  }

  #relocate(copy: Copy, to: Node) {
    const { workload, node: from, role } = copy;
    const takes = role === 'primary' ? 'both' : 'replica';
    const travels = this.#travels.get(workload) ?? { legs: [] };
    this.#travels.set(workload, travels);
    travels.legs.push({ from, to });
    if (travels.known) noteLeg(travels.known, { from, to });
    this.steps.push({ takes, workload: workload.name, from: from.name, to: to.name, disk: diskOf(copy) || undefined });
    this.#taken.push({ mark: this.#trial.mark, travels });
    this.#trial.alter(copy, to, role);
  }

  #handOver(from: Copy, to: Copy) {
    this.steps.push({ takes: 'role', workload: from.workload.name, from: from.node.name, to: to.node.name });
    this.#taken.push({ mark: this.#trial.mark });
    this.#trial.alter(from, from.node, 'standby');
    this.#trial.alter(to, to.node, 'primary');
  }

  tryRelocating(copy: Copy, to: Node): boolean {
    const withRole = copy.role === 'primary';
    if (!this.mayLeave(copy) || (withRole && !mayTakeRoleAlong(copy))) return false;
    if (!this.destinationsOf(copy, withRole).hasRoomFor(to)) return false;
    this.#relocate(copy, to);
    return true;
  }

  tryHandingOver(from: Copy, to: Copy): boolean {
    if (!mayHandOver(this.#surveyOf(from), from, to)) return false;
    this.#handOver(from, to);
    return true;
  }

  /** Takes a step that an earlier decision planned, if what it names is still there. */
  repeat(step: PlannedStep) {
    const { workloads, nodes } = this.context.cluster;
    const [workload, from, to] = [workloads.get(step.workload), nodes.get(step.from), nodes.get(step.to)];
    if (!workload || workload.fault !== undefined || !from || !to) return;
    const { survey } = this.context.caseOf(workload);
    const usable = (copy: Copy) => isAtRest(copy, survey);
    const copy = copyOn(from, workload, roleAtStart(step), usable);
    const heir = step.takes === 'role' ? copyOn(to, workload, 'standby', usable) : undefined;
    if (copy && heir) this.#handOver(copy, heir);
    else if (copy && step.takes !== 'role') this.#relocate(copy, to);
  }

  /** Takes back all but the first so many steps. */
  backTo(length: number) {
    this.steps.length = length;
    for (const { mark, travels } of this.#taken.splice(length).reverse()) {
      this.#trial.rewind(mark);
      travels?.legs.pop();
      if (travels) travels.known = undefined;
    }
  }
}
