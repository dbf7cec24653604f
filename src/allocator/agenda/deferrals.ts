// Rations the search for room to make, which is dear, and which almost any change could help. These are rules of the
// allocator and no mere savings. All who are deferred are woken as a decision begins, so a loaded state defers the same.
import { fitsIn } from '../../cluster/size.ts';
import type { Case } from '../case.ts';
import type { Request } from '../choice/request.ts';

/** After so many searches in vain, a decision that has other things to do gets on with those. */
const MOST_FAILURES = 8;

const isPlain = ({ rules, guards, terms, workload }: Request) =>
  rules.live.length + guards.length === 0 && !terms.node && !workload.spec.exclusive;

/** It differs from the other only in being larger, and in where its workload's replicas are. */
const isNoEasier = (request: Request, other: Request) =>
  fitsIn(other.grains, request.grains) &&
  request.rules.signature === other.rules.signature &&
  request.capped === other.capped &&
  request.workload.spec.priority === other.workload.spec.priority &&
  isPlain(request) &&
  isPlain(other);

export class Deferrals {
  /** They have had their search in this decision, or have been passed over. */
  #deferred = new Set<Case>();
  #passedOver: Case[] = [];
  #failures: Request[] = [];
  /** The decision had nothing else to do, so it searches on until it has. */
  hasReadmitted = false;
  /** Another decision could end otherwise for one of them. */
  isDue = false;

  has(subject: Case): boolean {
    return this.#deferred.has(subject);
  }

  get isSpent(): boolean {
    return this.#failures.length >= MOST_FAILURES;
  }

  add(subject: Case) {
    this.#deferred.add(subject);
  }

  /** In a large crisis, so many wait that one of each kind must stand for the rest. */
  hasFailedLike(request: Request): boolean {
    return this.#failures.some((failed) => isNoEasier(request, failed));
  }

  failed(request: Request) {
    this.add(request.subject);
    this.#failures.push(request);
  }

  passOver(subject: Case) {
    this.add(subject);
    this.#passedOver.push(subject);
    this.isDue = true;
  }

  noteChange() {
    this.isDue = this.#deferred.size > 0;
  }

  /** Those that were passed over get their search after all, so that a few hopeless workloads hold up no other. */
  readmit(): Case[] {
    const cases = this.#passedOver.splice(0);
    for (const subject of cases) this.#deferred.delete(subject);
    this.hasReadmitted = true;
    this.isDue = false;
    return cases;
  }

  /** Begins a decision, and gives those to wake. */
  reset(): Iterable<Case> {
    const cases = this.#deferred;
    if (cases.size > 0) [this.#deferred, this.#passedOver, this.#failures] = [new Set(), [], []];
    this.hasReadmitted = this.isDue = false;
    return cases;
  }
}
