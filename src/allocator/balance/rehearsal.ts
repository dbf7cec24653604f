// A plan's steps, taken on trial in the cluster itself, so that the allocator's rules can judge the next one.
import type { Seat } from '../../cluster/accounts.ts';
import type { Node } from '../../cluster/node.ts';
import type { Copy } from '../../cluster/replica.ts';
import type { Workload } from '../../cluster/workload.ts';
import { millis } from '../../contract/duration.ts';
import type { PlannedStep } from '../../contract/rebalance.ts';
import type { Tally } from '../choice/tally.ts';
import type { Trial } from '../choice/trial.ts';
import type { Context } from '../context.ts';
import type { Survey } from '../needs/survey.ts';
import { copyOn, Destinations, isAtRest, mayHandOver, mayTakeRoleAlong, roleAtStart } from './verdicts.ts';

/** The bytes that relocating it copies. */
export const diskOf = ({ workload: { spec } }: Copy) => (spec.stateful ? (spec.resources.disk ?? 0) : 0);

const stepOf = (takes: PlannedStep['takes'], { workload, node }: Copy, to: Node): PlannedStep => ({
  takes,
  workload: workload.name,
  from: node.name,
  to: to.name,
});

/** A relocation, and the workload's one before. */
interface Leg {
  from: Node;
  to: Node;
  earlier: Leg | undefined;
}

/** A step as it was taken. The next decision can take it again at a glance, if the survey still stands. */
export interface Take {
  step: PlannedStep;
  workload: Workload;
  survey: Survey | undefined;
  seats: Seat[];
  leg: Leg | undefined;
}

/** Where a workload's replicas are after its legs, and the nodes that those have reached. */
interface Whereabouts {
  tally: Tally;
  reached: Set<Node>;
}

function noteLeg({ tally, reached }: Whereabouts, { from, to }: Leg) {
  tally.release(from);
  tally.add(to);
  reached.add(to);
}

export class Rehearsal {
  readonly context: Context;
  readonly takes: Take[] = [];
  /** Moves that could not be ordered, which later searches leave out. */
  readonly deadEnds = new Map<Copy, Node[]>();
  readonly #trial: Trial;
  /** What is lifted depends on the time as well as on the survey. */
  readonly #lifted = new Set<Workload>();
  readonly #lastLegs = new Map<Workload, Leg | undefined>();
  readonly #whereabouts = new Map<Workload, Whereabouts>();

  /** It begins where the commands under way will end, unless they are overdue. */
  constructor(context: Context, trial: Trial) {
    const { commands, now, policy } = context.cluster;
    this.context = context;
    this.#trial = trial;
    const recent = new Date(now - millis(policy.overdueAfter)).toISOString();
    for (const { copy, stalled, entry } of commands.values()) {
      const leaving = copy?.ending ? copy : copy?.predecessor;
      if (!leaving?.node.copies.has(leaving) || stalled || entry.time <= recent) continue;
      trial.lift(leaving);
      this.#lifted.add(leaving.workload);
    }
  }

  /** The steps after the first so many. */
  stepsFrom(start: number): PlannedStep[] {
    return this.takes.slice(start).map(({ step }) => step);
  }

  #surveyOf({ workload }: Copy) {
    return this.context.caseOf(workload).survey;
  }

  #whereaboutsOf(copy: Copy): Whereabouts | undefined {
    const last = this.#lastLegs.get(copy.workload);
    let known = last && this.#whereabouts.get(copy.workload);
    if (!last || known) return known;
    known = { tally: this.#surveyOf(copy).tally.copy(), reached: new Set() };
    for (let leg: Leg | undefined = last; leg; leg = leg.earlier) noteLeg(known, leg);
    this.#whereabouts.set(copy.workload, known);
    return known;
  }

  /** None leaves a node that one of its kind has reached: that one moves once, and nothing is shuffled. */
  mayLeave(copy: Copy): boolean {
    return isAtRest(copy, this.#surveyOf(copy)) && !this.#whereaboutsOf(copy)?.reached.has(copy.node);
  }

  destinationsOf(copy: Copy, withRole: boolean): Destinations {
    return new Destinations(this.#surveyOf(copy), copy, withRole, this.#whereaboutsOf(copy)?.tally);
  }

  #record(step: PlannedStep, copy: Copy, seats: Seat[], leg?: Leg) {
    const { workload } = copy;
    const survey = this.#lifted.has(workload) ? undefined : this.#surveyOf(copy);
    this.takes.push({ step, workload, survey, seats, leg });
  }

  #relocate(step: PlannedStep, copy: Copy, to: Node) {
    const leg = { from: copy.node, to, earlier: this.#lastLegs.get(copy.workload) };
    const known = this.#whereabouts.get(copy.workload);
    if (known) noteLeg(known, leg);
    this.#lastLegs.set(copy.workload, leg);
    this.#record(step, copy, [this.#trial.alter(copy, to, copy.role)], leg);
  }

  #handOver(step: PlannedStep, from: Copy, to: Copy) {
    this.#record(step, from, [
      this.#trial.alter(from, from.node, 'standby'),
      this.#trial.alter(to, to.node, 'primary'),
    ]);
  }

  tryRelocating(copy: Copy, to: Node): boolean {
    const withRole = copy.role === 'primary';
    if (!this.mayLeave(copy) || (withRole && !mayTakeRoleAlong(copy))) return false;
    if (!this.destinationsOf(copy, withRole).hasRoomFor(to)) return false;
    const step = stepOf(withRole ? 'both' : 'replica', copy, to);
    this.#relocate({ ...step, disk: diskOf(copy) || undefined }, copy, to);
    return true;
  }

  tryHandingOver(from: Copy, to: Copy): boolean {
    if (!mayHandOver(this.#surveyOf(from), from, to)) return false;
    this.#handOver(stepOf('role', from, to.node), from, to);
    return true;
  }

  /** Takes a step that an earlier decision planned, if what it names is still there. */
  #repeat(step: PlannedStep) {
    const { workloads, nodes } = this.context.cluster;
    const [workload, from, to] = [workloads.get(step.workload), nodes.get(step.from), nodes.get(step.to)];
    if (!workload || workload.fault !== undefined || !from || !to) return;
    const { survey } = this.context.caseOf(workload);
    const usable = (copy: Copy) => isAtRest(copy, survey);
    const copy = copyOn(from, workload, roleAtStart(step), usable);
    const heir = step.takes === 'role' ? copyOn(to, workload, 'standby', usable) : undefined;
    if (copy && heir) this.#handOver(step, copy, heir);
    else if (copy && step.takes !== 'role') this.#relocate(step, copy, to);
  }

  #retake(take: Take) {
    for (const seat of take.seats) this.#trial.redo(seat);
    if (take.leg) this.#lastLegs.set(take.workload, take.leg);
    this.takes.push(take);
  }

  /** Takes the plan's steps so far. `earlier` is how the last decision took some of them. */
  catchUp(steps: readonly PlannedStep[], earlier: readonly Take[]) {
    // A take rests on its workload's takes before it.
    const repeated = new Set<string>();
    let next = 0;
    for (const step of steps) {
      const take = earlier[next]?.step === step ? earlier[next++] : undefined;
      if (take?.survey?.stands && !repeated.has(step.workload)) this.#retake(take);
      else {
        repeated.add(step.workload);
        this.#repeat(step);
      }
    }
  }

  /** Takes back all but the first so many steps. */
  backTo(length: number) {
    for (const { workload, seats, leg } of this.takes.splice(length).reverse()) {
      this.#trial.rewind(this.#trial.mark - seats.length);
      if (!leg) continue;
      this.#lastLegs.set(workload, leg.earlier);
      this.#whereabouts.delete(workload);
    }
  }
}
