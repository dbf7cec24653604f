// Places workloads of one shape, as their deploys would be placed, in a cluster that is ours to change.
import { dropCopy } from '../../cluster/accounts.ts';
import { nextHead } from '../../cluster/evolve.ts';
import { close } from '../../cluster/fold/closing.ts';
import { deploy } from '../../cluster/fold/workloads.ts';
import { byName } from '../../cluster/node.ts';
import type { Workload } from '../../cluster/workload.ts';
import type { Capacity } from '../../contract/api/capacity.ts';
import type { WorkloadSpec } from '../../contract/workload.ts';
import type { Allocator } from '../allocator.ts';
import { firstPlace, place } from '../choice/placing.ts';
import type { Request } from '../choice/request.ts';
import { Draft } from '../draft.ts';
import { requestsOf } from '../stages/attempts.ts';

export type Obstacle = Required<Pick<Capacity, 'stoppedBy' | 'nodes'>>;

function obstacleTo(request: Request): Obstacle {
  const nodes = [...request.cluster.nodes.values()]
    .sort(byName)
    .map((node) => ({ node: node.name, cause: request.refusal(node)?.cause ?? 'rule' }));
  return { stoppedBy: nodes.some(({ cause }) => cause === 'ceiling') ? 'held' : 'no-room', nodes };
}

/** Nothing that runs is moved or preempted for them. */
export class Counter {
  readonly #allocator: Allocator;
  #serial = 0;

  constructor(allocator: Allocator) {
    this.#allocator = allocator;
  }

  /** Each has a name of its own, and is its own owner unless the shape names one. */
  #deploy(shape: WorkloadSpec): Workload {
    const { cluster } = this.#allocator.context;
    let workload: string;
    do workload = `${shape.workload}-${++this.#serial}`;
    while (cluster.workloads.has(workload));
    deploy(cluster, { ...shape, workload, owner: shape.owner === shape.workload ? workload : shape.owner });
    return cluster.workload(workload);
  }

  #withdraw(workload: Workload) {
    const { cluster } = this.#allocator.context;
    for (const copy of workload.copies) {
      if (copy.replica.command) close(cluster, copy.replica.command, 'failed');
      dropCopy(cluster, copy);
    }
    cluster.workloads.delete(workload.name);
    cluster.touchWorkload(workload);
  }

  /** The nodes of its replicas, primaries first; or else the request that found none. */
  #place(workload: Workload): string[] | Request | 'dependency' {
    const { context } = this.#allocator;
    const { cluster } = context;
    const { survey } = context.caseOf(workload);
    if (survey.awaitsOthers) return 'dependency';
    const draft = new Draft(cluster, nextHead(cluster, cluster.head.time), Number.POSITIVE_INFINITY);
    const [primaries, others]: [string[], string[]] = [[], []];
    for (const need of survey.needs) {
      // A workload whose role has no place does not fit, though a deploy would start it.
      const [request] = requestsOf(survey, need);
      const arrival = request && firstPlace([request])?.arrival;
      if (!request) continue;
      if (!arrival) return request;
      place(draft, survey, arrival, need.motive, need);
      (request.role ? primaries : others).push(arrival.node.name);
    }
    return [...primaries, ...others];
  }

  /** Adds one if all of it fits, and gives its nodes. */
  add(shape: WorkloadSpec): string[] | Obstacle {
    const workload = this.#deploy(shape);
    const outcome = this.#place(workload);
    if (Array.isArray(outcome)) return outcome;
    const obstacle: Obstacle = outcome === 'dependency' ? { stoppedBy: outcome, nodes: [] } : obstacleTo(outcome);
    this.#withdraw(workload);
    return obstacle;
  }

  fits(shape: WorkloadSpec): boolean {
    const workload = this.#deploy(shape);
    const outcome = this.#place(workload);
    this.#withdraw(workload);
    return Array.isArray(outcome);
  }
}
