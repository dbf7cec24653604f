// What the ledger says of a rebalance. It is part of the ledger's format: add to these types, and change nothing.

/** The score that a rebalance lowers, which is the sum of `used`, `reserved` and `idle`. */
export interface Imbalance {
  score: number;
  /** For each resource, the standard deviation of the nodes' used shares. */
  used: Record<string, number>;
  /** The same of the shares reserved for failover. */
  reserved: number;
  /** A quarter of the sum of those shares. */
  idle: number;
  /** Nodes that hold more than their capacity, and nodes that could not take over from some other. */
  overfilled: number;
  breaches: number;
}

/** A replica goes to another node, its role goes to the replica on another node, or it goes and keeps its role. */
export interface PlannedStep {
  takes: 'replica' | 'role' | 'both';
  workload: string;
  from: string;
  to: string;
  /** Bytes to copy. */
  disk?: number;
}

export type RebalancePlan = {
  before: Imbalance;
  after: Imbalance;
  /** Replicas that go to another node. With the hand-overs they count against `maxMoves`. */
  relocations: number;
  handOvers: number;
  disk: number;
  /** A larger budget might have gained more. */
  cutShort: boolean;
};

/** How far a search has come, and what it charges for the budget. */
export type Cooling = {
  stage: number;
  moveToll: number;
  diskToll: number;
};

/** A search that the next decision goes on with. */
export type Sketch = Cooling & {
  /** The replicas that it has changed so far: each one's id, its node, and whether it is primary. */
  places: [string, string, boolean][];
};

export type RebalanceMemo =
  | { type: 'rebalance.sketched'; data: Sketch }
  /** These nodes are searched, and these steps join the plan. */
  | { type: 'rebalance.searched'; data: { nodes: string[]; steps: PlannedStep[] } }
  | { type: 'rebalance.planned'; data: RebalancePlan }
  /** Places among the steps that are left. The commands that begin them stand in the same decision. */
  | { type: 'rebalance.advanced'; data: { begun: number[]; dropped: number[] } }
  /** The cluster changed under the plan. Another is made with what is left of the budget. */
  | { type: 'rebalance.outdated'; data: Record<string, never> }
  | { type: 'rebalance.ended'; data: Record<string, never> };
