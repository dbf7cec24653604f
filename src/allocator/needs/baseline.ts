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
  /** Those that served come first. */
  readonly copies: Copy[];
  readonly serving: number;
  /** Each one's place in `copies`. */
  readonly places = new Map<Copy, number>();
  readonly tally: Tally;
  /** Those of an old revision, by index. */
  readonly outdated: Copy[];
  /** The workload's other copies, and those that have been touched since. */
  readonly stirred = new Set<Copy>();
  readonly #limitsPerNode: boolean;

  constructor(survey: Survey) {
    const { spec, rules } = survey.subject;
    const kept = new Set(survey.kept);
    const quiet = [...survey.quiet.copies()];
    for (const copy of survey.examined) {
      if (kept.has(copy) && isQuiet(copy, survey)) quiet.push(copy);
      else this.stirred.add(copy);
    }
    const ready = quiet.filter(({ state }) => state === 'ready');
    this.copies = ready.concat(quiet.filter(({ state }) => state !== 'ready'));
    this.serving = ready.length;
    for (const copy of this.copies) this.places.set(copy, this.places.size);
    this.tally = new Tally(this.copies.map((copy) => copy.node));
    this.outdated = this.copies.filter((copy) => copy.revision !== spec.revision).sort(byIndex);
    this.#limitsPerNode = rules.perNode !== undefined;
  }

  stir(copy: Copy) {
    if (this.stirred.has(copy)) return;
    this.stirred.add(copy);
    if (!this.#limitsPerNode || this.places.has(copy) || this.tally.count('node', copy.node) === 0) return;
    for (const other of copy.node.copies) if (other.workload === copy.workload) this.stirred.add(other);
  }
}

/** What one survey takes from a baseline on trust. */
export class Quiet {
  readonly count: number = 0;
  readonly serving: number = 0;
  readonly #baseline: Baseline | undefined;
  /** The places of its copies that had been stirred by then. */
  readonly #left: number[] = [];

  constructor(baseline?: Baseline) {
    this.#baseline = baseline;
    if (!baseline) return;
    this.serving = baseline.serving;
    for (const copy of baseline.stirred) {
      const place = baseline.places.get(copy);
      if (place === undefined) continue;
      this.#left.push(place);
      if (place < baseline.serving) this.serving--;
    }
    this.count = baseline.copies.length - this.#left.length;
  }

  /** A new tally that begins with them. */
  tally(): Tally {
    return this.#baseline?.tally.without(this.#left) ?? new Tally();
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
    const left = new Set(this.#left.map((place) => this.#baseline?.copies[place]));
    for (const copy of copies) if (!left.has(copy)) yield copy;
  }
}

export const NONE_QUIET = new Quiet();
