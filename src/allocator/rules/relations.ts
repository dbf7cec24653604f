// Which workloads speak of which: an index over `with`, `apart` and `after`, in both directions.
import { byName } from '../../cluster/node.ts';
import type { Workload } from '../../cluster/workload.ts';
import { passes, type Test } from '../../contract/rules.ts';
import type { Case } from '../case.ts';
import type { Rule } from './rule.ts';

/** One workload's mention of others: in a rule, or else in `after`. */
export interface Mention {
  by: Case;
  selector: Selector;
  rule?: Rule;
  required: boolean;
}

/** The workloads that a name or a test on labels picks out. */
export class Selector {
  readonly name: string;
  readonly test: Test | undefined;
  readonly members = new Set<Workload>();
  readonly mentions = new Set<Mention>();

  constructor(other: string | Test) {
    this.name = typeof other === 'string' ? other : JSON.stringify(other);
    this.test = typeof other === 'string' ? undefined : other;
  }
}

export const isWith = ({ rule, required }: Mention) => required && rule !== undefined && 'with' in rule.spec;
export const isApart = ({ rule, required }: Mention) => required && rule !== undefined && 'apart' in rule.spec;
export const roleIn = ({ rule }: Mention) => (rule && 'role' in rule.spec ? rule.spec.role : undefined);

const NONE: Mention[] = [];

export class Relations {
  readonly #workloads: ReadonlyMap<string, Workload>;
  readonly #byName = new Map<string, Selector>();
  readonly #byTest = new Map<string, Selector>();
  readonly #matched = new Map<Workload, Set<Selector>>();

  constructor(workloads: ReadonlyMap<string, Workload>) {
    this.#workloads = workloads;
  }

  selector(other: string | Test): Selector {
    const made = new Selector(other);
    const known = made.test ? this.#byTest : this.#byName;
    const existing = known.get(made.name);
    if (existing) return existing;
    known.set(made.name, made);
    for (const workload of made.test ? this.#workloads.values() : [this.#workloads.get(made.name)]) {
      if (workload) this.#offer(made, workload);
    }
    return made;
  }

  /** Enters a workload under its present name and labels, or takes a gone one out. */
  reclassify(workload: Workload) {
    for (const selector of this.#matched.get(workload) ?? []) selector.members.delete(workload);
    this.#matched.delete(workload);
    if (this.#workloads.get(workload.name) !== workload) return;
    const named = this.#byName.get(workload.name);
    if (named) this.#offer(named, workload);
    for (const selector of this.#byTest.values()) this.#offer(selector, workload);
  }

  replace(before: Mention[], after: Mention[]) {
    for (const mention of after) mention.selector.mentions.add(mention);
    for (const mention of before) {
      const { selector } = mention;
      selector.mentions.delete(mention);
      if (selector.mentions.size > 0) continue;
      (selector.test ? this.#byTest : this.#byName).delete(selector.name);
      for (const workload of selector.members) this.#matched.get(workload)?.delete(selector);
    }
  }

  /** Other workloads' mentions of this one, in no set order. */
  mentionsOf(workload: Workload): Mention[] {
    const selectors = this.#matched.get(workload);
    if (!selectors) return NONE;
    return [...selectors].flatMap(({ mentions }) => [...mentions].filter(({ by }) => by.workload !== workload));
  }

  #offer(selector: Selector, workload: Workload) {
    if (selector.test && !passes(workload.labels, selector.test)) return;
    selector.members.add(workload);
    this.#matched.set(workload, (this.#matched.get(workload) ?? new Set()).add(selector));
  }
}

/** The others that a mention picks out, by name. */
export const mentioned = ({ by, selector }: Mention) =>
  [...selector.members].filter((one) => one !== by.workload).sort(byName);

/** Whether the mentioned workload is placed before the one that mentions it. Mutual ones keep the usual order. */
export function precedes(mention: Mention, other: Case): boolean {
  if (mention.rule?.spec.for) return false;
  if (isWith(mention)) return true;
  return (
    isApart(mention) &&
    !mention.selector.test &&
    !other.mentions.some(({ selector }) => selector.members.has(mention.by.workload))
  );
}
