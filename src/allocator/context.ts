import type { Cluster } from '../cluster/cluster.ts';
import type { Node, Zone } from '../cluster/node.ts';
import { at, NOTHING, type Vector } from '../cluster/size.ts';
import type { Workload } from '../cluster/workload.ts';
import { Deferrals } from './agenda/deferrals.ts';
import { Watches } from './agenda/watches.ts';
import { Case } from './case.ts';
import { NodeIndex } from './choice/node-index.ts';
import { Reach } from './choice/reach.ts';
import { Owners } from './rules/owners.ts';
import { Relations } from './rules/relations.ts';

/** A cluster with the indexes over it. The agenda keeps it up to date. */
export class Context {
  readonly cluster: Cluster;
  readonly index: NodeIndex;
  readonly reach: Reach;
  readonly relations: Relations;
  readonly owners: Owners;
  readonly watches: Watches;
  readonly deferrals = new Deferrals();
  readonly cases = new Map<Workload, Case>();
  lostZones: Zone[] = [];
  /** `minResources`. */
  minimum: Vector = NOTHING;

  constructor(cluster: Cluster) {
    this.cluster = cluster;
    this.index = new NodeIndex(cluster);
    this.reach = new Reach(this.index);
    this.relations = new Relations(cluster.workloads);
    this.owners = new Owners(cluster.workloads);
    this.watches = new Watches(this);
  }

  /** The case for a workload's present spec. */
  caseOf(workload: Workload): Case {
    const known = this.cases.get(workload);
    if (known?.spec === workload.spec) return known;
    const fresh = new Case(this, workload);
    this.#succeed(workload, fresh);
    this.cases.set(workload, fresh);
    return fresh;
  }

  forget(workload: Workload) {
    this.#succeed(workload, undefined);
    this.cases.delete(workload);
  }

  /** The number of a resource of which the node's overhead leaves a replica too little, or -1. */
  belowLimits(node: Node, grains: Vector): number {
    for (let resource = 0; resource < this.minimum.length; resource++) {
      const [asked, least] = [at(grains, resource), at(this.minimum, resource)];
      if (asked > 0 && least > 0 && asked - at(node.overhead, resource) < least) return resource;
    }
    return -1;
  }

  #succeed(workload: Workload, next: Case | undefined) {
    const earlier = this.cases.get(workload);
    if (earlier) {
      earlier.closed = true;
      this.watches.clear(earlier);
    }
    this.relations.replace(earlier?.mentions ?? [], next?.mentions ?? []);
    this.relations.reclassify(workload);
    this.owners.replace(workload, earlier?.spec.owner, next?.spec.owner);
  }
}
