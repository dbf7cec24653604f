import type { NoticeData } from '../contract/commands.ts';
import type { WorkloadSpec } from '../contract/workload.ts';
import type { Node } from './node.ts';
import type { Copy, Motive, Retry } from './replica.ts';
import type { ResourceNames, Size, Vector } from './size.ts';

/** Room kept on a node for a replica, while others clear out of it. */
export interface Hold {
  readonly workload: Workload;
  readonly node: Node;
  readonly withRole: boolean;
  readonly charged: Vector;
}

/** What the standby on `node` needs in order to take over from the primary on `from`. */
export interface Claim {
  readonly node: Node;
  readonly from: Node;
  readonly grains: Vector;
}

/** One workload's recent failures on one node. */
export interface Failures {
  node: string;
  times: number[];
  /** The replica that failed last, and the position of that event. */
  replica: string;
  cause: number;
  /** The last was a failure to get a replica onto the node. */
  arriving: boolean;
}

/** What a snapshot keeps of a workload, besides its copies, holds and scores. */
export interface WorkloadRecord {
  spec: WorkloadSpec;
  deployed: boolean;
  /** How many deploys it has had. */
  version: number;
  /** The position of the last request about it. */
  changedBy: number;
  epoch: number;
  /** Replicas that completed or were given up. */
  ended: number;
  /** Replicas that went with a removed node, and are not replaced yet. */
  lost: number;
  failures: Failures[];
  /** Why the role is vacant, if it was lost or handed over. */
  vacancy: Motive | undefined;
  /** The node that an operator wants the role on. */
  favourite: string | undefined;
  waiting: (NoticeData<'workload.waiting'> & { since: number; position: number }) | undefined;
  /** When the waiting replicas began to wait, the earliest first. */
  waits: { since: number; count: number }[];
  blocked: (NoticeData<'workload.blocked'> & { since: number; position: number }) | undefined;
  /** The nodes of its primaries, and their epoch, as last announced. */
  announced: { nodes: string[]; epoch: number };
  provisionRetry: Retry | undefined;
  /** Its preemptions, and its voluntary commands that no event asked for, in the hour that began with the first of them. */
  unrest: { until: number; commands: number } | undefined;
  /** The allocator threw on it. */
  fault: string | undefined;
}

export class Workload implements WorkloadRecord {
  readonly name: string;
  spec: WorkloadSpec;
  deployed = true;
  version = 0;
  changedBy = 0;
  epoch = 0;
  ended = 0;
  lost = 0;
  failures: Failures[] = [];
  vacancy: Motive | undefined = undefined;
  favourite: string | undefined = undefined;
  waiting: WorkloadRecord['waiting'] = undefined;
  waits: WorkloadRecord['waits'] = [];
  blocked: WorkloadRecord['blocked'] = undefined;
  announced: WorkloadRecord['announced'] = { nodes: [], epoch: 0 };
  provisionRetry: Retry | undefined = undefined;
  unrest: WorkloadRecord['unrest'] = undefined;
  fault: string | undefined = undefined;

  size: Size;
  primarySize: Size;
  /** In the order of their making, which a snapshot keeps. */
  readonly copies = new Set<Copy>();
  holds: Hold[] = [];
  claims: Claim[] = [];
  /** Promotion scores. */
  scores: Map<Node, number> | undefined = undefined;
  /** Its live voluntary commands. */
  moving = 0;
  /** How many replicas it has, and a number above all their indexes. */
  readonly indexes = { count: 0, bound: 0 };

  constructor(spec: WorkloadSpec, names: ResourceNames) {
    this.name = spec.workload;
    this.spec = spec;
    this.size = names.sizeOf(spec.resources);
    this.primarySize = names.sizeOf(spec.primaryResources);
  }

  /** Its labels, for the tests of other workloads' rules. */
  get labels() {
    return new Map(Object.entries(this.spec.labels));
  }

  /** The indexes that no copy has, lowest first. */
  *freeIndexes(): Generator<number, never> {
    const { count, bound } = this.indexes;
    const taken = new Set<number>();
    if (count < bound) for (const copy of this.copies) taken.add(copy.replica.index);
    for (let index = count < bound ? 0 : bound; ; index++) if (!taken.has(index)) yield index;
  }
}
