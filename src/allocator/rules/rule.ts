import type { Node } from '../../cluster/node.ts';
import type { Copy } from '../../cluster/replica.ts';
import type { Kind, RuleSpec } from '../../contract/rules.ts';
import type { Case } from '../case.ts';
import type { Census } from '../choice/tally.ts';
import type { Selector } from './relations.ts';

/** The circumstances in which a rule is asked about a node. It lasts for one question, so it may keep answers. */
export class Situation {
  readonly subject: Case;
  /** The workload's other replicas; for a rule that binds the role, its other primaries. */
  readonly census: Census;
  /** `resting`: the replica is there already. Arriving asks for more, since it must be safe at once. */
  readonly moment: 'arriving' | 'resting';
  /** Whether some node that passes the test could take the replica, `spread` rules aside. */
  readonly couldTake: (test: (node: Node) => boolean) => boolean;

  constructor(
    subject: Case,
    census: Census,
    moment: Situation['moment'],
    couldTake: Situation['couldTake'] = () => true,
  ) {
    this.subject = subject;
    this.census = census;
    this.moment = moment;
    this.couldTake = couldTake;
  }
}

/** Works something out once for each situation. */
export function perSituation<T>(compute: (situation: Situation) => T): (situation: Situation) => T {
  let last: { situation: Situation; value: T } | undefined;
  return (situation) => {
    if (last?.situation !== situation) last = { situation, value: compute(situation) };
    return last.value;
  };
}

/** What a rule means. Whether it is required, preferred or scored is up to the list that it stands in. */
export interface Meaning {
  holds(node: Node, situation: Situation): boolean;
  /** The figures behind a refusal. */
  detail(node: Node, situation: Situation): string;
  /** Set if the node's labels alone decide. The index then sorts the nodes by it once. */
  fixed?: (node: Node) => boolean;
  /** Set if it gives one answer for all nodes that share this label. */
  per?: string;
  /** The workloads that it looks at. */
  others?: Selector;
  /** Set if it can hold only in a few domains of `per` that are cheap to list. */
  only?(situation: Situation): string[] | undefined;
  /** Set if replicas break it together: the fewest that must leave, of copies given in the order of keeping. */
  offenders?(copies: Copy[]): Copy[];
}

export interface Rule extends Meaning {
  spec: RuleSpec;
}

/** Gives the meaning of a workload's rule of one kind. */
export type RuleKind<K extends Kind> = (spec: RuleSpec<K>, subject: Case) => Meaning;
