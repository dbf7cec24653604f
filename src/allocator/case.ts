import { isNothing } from '../cluster/size.ts';
import type { Workload } from '../cluster/workload.ts';
import type { WorkloadSpec } from '../contract/workload.ts';
import type { Context } from './context.ts';
import { Survey } from './needs/survey.ts';
import { Surveyor } from './needs/surveyor.ts';
import type { Mention } from './rules/relations.ts';
import { type Rulebook, rulebookOf } from './rules/rulebook.ts';

/** What the allocator has worked out about one spec of one workload. */
export class Case {
  readonly context: Context;
  readonly workload: Workload;
  readonly spec: WorkloadSpec;
  readonly rules: Rulebook;
  /** The other workloads that it speaks of. */
  readonly mentions: Mention[];
  /** Its primaries take more than its standbys, so room must be kept for them. */
  readonly reserves: boolean;
  /** Its workload has another spec, or is gone. */
  closed = false;
  /** One bit for each stage that is still to look at it. */
  queued = 0;
  /** The lists in which it waits to be woken. */
  watching: { delete(subject: Case): unknown }[] = [];
  /** Those whose answer rests on this one's survey, and who are woken with it. */
  consulters: Set<Case> | undefined = undefined;
  /** The survey, while nothing that it rests on has changed. */
  surveyed: Survey | undefined = undefined;
  readonly surveyor = new Surveyor();

  constructor(context: Context, workload: Workload) {
    this.context = context;
    this.workload = workload;
    this.spec = workload.spec;
    this.reserves = this.spec.primaries > 0 && !isNothing(workload.primarySize.grains);
    this.rules = rulebookOf(this);
    this.mentions = this.spec.after.map((name) => ({
      by: this,
      selector: context.relations.selector(name),
      required: true,
    }));
    for (const rule of this.rules.both.all) {
      if (rule.others)
        this.mentions.push({ by: this, selector: rule.others, rule, required: this.rules.both.require.includes(rule) });
    }
  }

  get survey(): Survey {
    this.surveyed ??= new Survey(this);
    return this.surveyed;
  }

  get frozen(): boolean {
    return this.context.cluster.policy.frozen || (this.spec.frozen && this.workload.deployed);
  }
}
