// Spares a large workload's surveys from judging again the copies that nothing has touched. It is an accelerator: a
// survey without a baseline finds the same.
import { byIndex, type Copy } from '../../cluster/replica.ts';
import { Census, Tally } from '../choice/tally.ts';
import type { Survey } from './survey.ts';

/** Of a copy that is kept: it is a standby that serves or is on its way to, and no stage has business with it. */
function isQuiet(copy: Copy, { subject, tally, judge }: Survey): boolean {
  const { node, replica, workload } = copy;
  const isShared = subject.rules.perNode && new Census(tally).present(node) > 1;
  return (
    (replica.command ? copy.busy && copy.state === 'starting' && !copy.hasData : copy.serving) &&
    copy.role === 'standby' &&
    copy.group === 0 &&
    copy.size === workload.size &&
    replica.copies.length === 1 &&
    !(copy.resizing || copy.successor || copy.retry || copy.request || copy.behind || isShared) &&
    !(node.drain || !node.reachable || subject.context.index.spares.has(node)) &&
    judge.motive(copy) === undefined
  );
}

/** The copies that were quiet at one time. That list never changes, so the surveys that rest on it stay true. */
export class Baseline {
  readonly copies: Copy[];
  readonly tally: Tally;
  /** Each of the copies, and whether it served. */
  readonly served = new Map<Copy, boolean>();
  readonly serving: number;
  /** Those of an old revision, by index. */
  readonly outdated: Copy[];
  /** The workload's other copies, and those that have been touched since. */
  readonly stirred: Set<Copy>;
  readonly #limitsPerNode: boolean;

  constructor(survey: Survey) {
    const { spec, rules } = survey.subject;
    const kept = new Set(survey.kept);
    this.copies = [...survey.quiet.copies()];
    this.stirred = new Set();
    for (const copy of survey.examined) {
      if (kept.has(copy) && isQuiet(copy, survey)) this.copies.push(copy);
      else this.stirred.add(copy);
    }
    for (const copy of this.copies) this.served.set(copy, copy.state === 'ready');
    this.serving = this.copies.reduce((sum, copy) => sum + Number(copy.state === 'ready'), 0);
    this.tally = new Tally(this.copies.map((copy) => copy.node));
    this.outdated = this.copies.filter((copy) => copy.revision !== spec.revision).sort(byIndex);
    this.#limitsPerNode = rules.perNode !== undefined;
  }

  stir(copy: Copy) {
    if (this.stirred.has(copy)) return;
    this.stirred.add(copy);
    if (!this.#limitsPerNode || this.served.has(copy) || this.tally.count('node', copy.node) === 0) return;
    for (const other of copy.node.copies) if (other.workload === copy.workload) this.stirred.add(other);
  }
}

/** What one survey takes from a baseline on trust. */
export class Quiet {
  readonly count: number = 0;
  readonly serving: number = 0;
  readonly #baseline: Baseline | undefined;
  /** Its copies that had been stirred by then. */
  readonly #left: Copy[] = [];

  constructor(baseline?: Baseline) {
    this.#baseline = baseline;
    if (!baseline) return;
    this.serving = baseline.serving;
    for (const copy of baseline.stirred) {
      const served = baseline.served.get(copy);
      if (served !== undefined) this.#left.push(copy);
      if (served) this.serving--;
    }
    this.count = baseline.copies.length - this.#left.length;
  }

  /** A new tally that begins with them. */
  tally(): Tally {
    return this.#baseline?.tally.without(this.#left.map((copy) => copy.node)) ?? new Tally();
  }

  copies(): Iterable<Copy> {
    return this.#still(this.#baseline?.copies ?? []);
  }

  /** Those of an old revision, by index. */
  outdated(): Iterable<Copy> {
    const outdated = this.#baseline?.outdated;
    return outdated?.length ? this.#still(outdated) : [];
  }

  *#still(copies: Copy[]): Generator<Copy> {
    const left = new Set(this.#left);
    for (const copy of copies) if (!left.has(copy)) yield copy;
  }
}

export const NONE_QUIET = new Quiet();
