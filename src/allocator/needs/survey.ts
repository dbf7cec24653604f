// What must change for one workload, worked out apart from where anything goes.
import type { Node } from '../../cluster/node.ts';
import type { Copy, Motive } from '../../cluster/replica.ts';
import type { Hindrance } from '../../contract/commands.ts';
import { quarterOf } from '../../contract/workload.ts';
import type { Case } from '../case.ts';
import type { Tally } from '../choice/tally.ts';
import { Backoff } from './backoff.ts';
import { NONE_QUIET, type Quiet } from './baseline.ts';
import { conditionOf, needsStart } from './condition.ts';
import { coverEveryNode } from './everywhere.ts';
import { keepOrder } from './keep-order.ts';
import { fillQuotas } from './quotas.ts';
import { Judge } from './reasons.ts';

/** A replica to place. */
export interface Need {
  motive: Motive;
  group: number;
  /** The lost copy whose place it takes. */
  replacing?: Copy;
  failure: boolean;
  /** For a workload on all nodes: which. */
  node?: Node;
}

/** An unwanted copy. It is `covered` once its replacement has been started, and `spare` if it needs none. */
export interface Departure {
  copy: Copy;
  motive: Motive;
  stage: 'needs-place' | 'covered' | 'spare';
}

/** The copies that are neither moving away nor ending, by what can be expected of them. */
export interface Members {
  good: Copy[];
  unwanted: Departure[];
  lost: Copy[];
}

export class Survey {
  readonly subject: Case;
  readonly backoff: Backoff;
  /** The policy that binds it while a zone that it may run in is lost. */
  readonly zoneLoss: 'tiered' | 'pinned' | undefined;
  readonly judge: Judge;
  wanted: number;

  /** The copies that stay and need nothing, which were not looked at again; and all the others. */
  quiet: Quiet;
  examined: Copy[];
  /** The examined copies that stay, including those that are waited for. */
  kept: Copy[] = [];
  needs: Need[] = [];
  readonly departures: Departure[] = [];
  /** Retiring, stopping or stale copies, and of those the ones to take back. */
  readonly ending: Copy[] = [];
  readonly revive: Copy[] = [];
  /** Members of abolished groups, and the groups that they fill. */
  regroup: Map<Copy, number> | undefined;
  /** Copies that are waited for, and why. */
  absent: Map<Copy, Hindrance> | undefined;

  /** Where its replicas are or will be. Placing one adds to it, and to `placed`. */
  readonly tally: Tally;
  readonly placed: Node[] = [];
  /** How many in the tally are not running. */
  idle = 0;

  /** Some copy has a command under way for its role, or holds a role. */
  hasRoles = false;
  /** Data exists, and none of it that is current can be reached. */
  dataUnavailable = false;
  /** A workload that it comes after has no ready replica. */
  readonly awaitsOthers: boolean;
  #uncounted: Set<Copy> | undefined;
  #leaving: Map<Copy, Departure> | undefined;

  constructor(subject: Case) {
    const { workload, spec } = subject;
    this.subject = subject;
    this.backoff = new Backoff(subject);
    this.zoneLoss = zoneLossFor(subject);
    this.wanted = workload.deployed && spec.replicas !== 'all' ? Math.max(0, spec.replicas - workload.ended) : 0;
    this.awaitsOthers = spec.after.some((name) => !isReady(subject, name));
    ({ quiet: this.quiet, examined: this.examined } = subject.surveyor.divide(subject));
    this.tally = this.quiet.tally();
    const { here, lost } = this.#sort();
    this.judge = new Judge(this, this.absent ? [...here, ...this.absent.keys()] : here);
    const members = this.#judge(here, lost);
    if (!workload.deployed) this.#undeploy(members);
    else if (spec.replicas === 'all') coverEveryNode(this, members);
    else fillQuotas(this, members);
    subject.surveyor.learn(this);
  }

  /** Nothing that it rests on has changed. */
  get stands(): boolean {
    return this.subject.surveyed === this && !this.subject.closed;
  }

  /** All the copies that stay, in no set order. */
  get allKept(): Copy[] {
    return [...this.kept, ...this.quiet.copies()];
  }

  get serving(): number {
    return this.examined.reduce((sum, copy) => sum + Number(copy.serving), this.quiet.serving);
  }

  /** Gives the quiet copies, which count as examined from now on. */
  examineAll(): Copy[] {
    const copies = [...this.quiet.copies()];
    this.examined = this.examined.concat(copies);
    this.quiet = NONE_QUIET;
    return copies;
  }

  /** Whether the copy is in the tally. */
  counts(copy: Copy): boolean {
    return !copy.ending && !this.#uncounted?.has(copy);
  }

  /** Its successor has been started, or it is lost: it takes room, but is no replica to count on. */
  release(copy: Copy) {
    if (!this.counts(copy)) return;
    this.tally.release(copy.node);
    this.#uncount(copy);
  }

  departureOf(copy: Copy): Departure | undefined {
    if (this.departures.length === 0) return undefined;
    this.#leaving ??= new Map(this.departures.map((departure) => [departure.copy, departure]));
    return this.#leaving.get(copy);
  }

  /** By how many replicas the fullest domain of a label leads the emptiest, whether or not that has room. */
  skew(label: string): number {
    if (this.tally.total < 2) return 0;
    const { context } = this.subject;
    const counts = this.tally.by(label);
    if (counts.size === this.tally.total) return Number(counts.size < context.index.domains.mostUsable(label));
    let [least, most] = [Number.POSITIVE_INFINITY, 0];
    counts.each((count) => {
      least = Math.min(least, count);
      most = Math.max(most, count);
    });
    if (counts.size < context.index.domains.mostUsable(label)) least = 0;
    context.watches.domains(this.subject, label);
    return most - least;
  }

  /** The kept copies, those first whose leaving would help the spread most. */
  worstSpreadFirst(labels: string[]): Copy[] {
    const weakness = (copy: Copy) => (copy.role !== 'standby' ? 0 : 2 - Number(copy.busy));
    return keepOrder(this.allKept, labels, () => 0, weakness).reverse();
  }

  /** What keeps any of its replicas from being started. */
  get obstacle(): Hindrance | undefined {
    if (this.subject.frozen) return 'frozen';
    return this.dataUnavailable ? 'data-unavailable' : this.awaitsOthers ? 'dependency' : undefined;
  }

  /** The needs that can be met now. A lost stateless replica is moved, which waits for no other workload. */
  get placeable(): Need[] {
    const { obstacle, needs, subject, backoff } = this;
    const free = !obstacle
      ? needs
      : obstacle === 'dependency' && !subject.spec.stateful
        ? needs.filter((need) => need.replacing)
        : [];
    return backoff.paused > 0 && subject.spec.replicas !== 'all' ? free.slice(0, -backoff.paused) : free;
  }

  /** How many more voluntary changes may begin. */
  get budget(): number {
    const isBetween = ({ copy, stage }: Departure) => stage === 'covered' && !copy.busy && !copy.successor?.busy;
    return this.budgetBeside(this.departures.filter(isBetween).length);
  }

  /** The budget, if so many changes are between two of their commands. */
  budgetBeside(between: number): number {
    const { workload, spec, context } = this.subject;
    const own = (spec.maxDisrupted ?? quarterOf(this.wanted)) - workload.moving - between;
    return this.backoff.paused > 0 || this.backoff.rests
      ? 0
      : Math.min(own, context.cluster.policy.maxMoves - context.cluster.moving);
  }

  #uncount(copy: Copy) {
    this.#uncounted ??= new Set();
    this.#uncounted.add(copy);
  }

  #sort(): { here: Copy[]; lost: Copy[] } {
    const { spec } = this.subject;
    const here: Copy[] = [];
    const lost: Copy[] = [];
    let current = 0;
    let reachable = this.quiet.serving;
    for (const copy of this.examined) {
      if (copy.role !== 'standby') this.hasRoles = true;
      if (spec.stateful && copy.holdsCurrentData) {
        current++;
        if (copy.node.reachable) reachable++;
      }
      const condition = copy.ending || copy.movingAway ? undefined : conditionOf(copy, this);
      if (condition === 'here') here.push(copy);
      else if (condition === undefined || condition === 'lost') {
        if (condition) lost.push(copy);
        else if (copy.ending) this.ending.push(copy);
        this.tally.linger(copy.node);
        this.#uncount(copy);
      } else {
        this.absent ??= new Map();
        this.absent.set(copy, condition);
      }
    }
    this.dataUnavailable = current > 0 && reachable === 0;
    return { here, lost };
  }

  #judge(here: Copy[], lost: Copy[]): Members {
    const { subject, tally, judge } = this;
    const members: Members = { good: [], unwanted: [], lost };
    const watchesNeighbours = subject.spec.exclusive || subject.rules.both.live.some((rule) => 'apart' in rule.spec);
    for (const copy of here) {
      if (watchesNeighbours) subject.context.watches.node(subject, copy.node);
      const motive = subject.workload.deployed ? judge.motive(copy) : undefined;
      const stage = copy.successor && this.counts(copy.successor) ? 'covered' : 'needs-place';
      if (motive) members.unwanted.push({ copy, motive, stage });
      else members.good.push(copy);
      // A copy on a node that is ruled out must not tie its `together` replacements to that node's domain.
      const counts = !motive || (stage !== 'covered' && !judge.broken(copy).some((rule) => rule.fixed));
      if (counts) tally.add(copy.node);
      else {
        tally.linger(copy.node);
        this.#uncount(copy);
      }
      if (needsStart(copy)) this.idle += Number(counts);
      else if (!counts && stage !== 'covered') this.idle--;
    }
    for (const copy of this.absent?.keys() ?? []) {
      members.good.push(copy);
      tally.add(copy.node);
      this.idle++;
    }
    return members;
  }

  #undeploy({ good, lost }: Members) {
    const motive: Motive = { reason: 'undeployed', causes: [this.subject.workload.changedBy] };
    for (const copy of [...good, ...lost]) this.departures.push({ copy, motive, stage: 'spare' });
  }
}

function isReady({ context }: Case, name: string): boolean {
  for (const copy of context.cluster.workloads.get(name)?.copies ?? []) if (copy.serving) return true;
  return false;
}

function zoneLossFor(subject: Case): Survey['zoneLoss'] {
  const { lostZones, cluster, index, watches } = subject.context;
  const { zoneLoss } = cluster.policy;
  if (lostZones.length === 0 || zoneLoss === 'fill') return undefined;
  if (subject.rules.replica.require.length === 0) return zoneLoss;
  watches.facts(subject);
  const pools = [...index.view(subject.rules.replica).pools.values()];
  return pools.some((pool) => lostZones.includes(pool.zone)) ? zoneLoss : undefined;
}
