// A rebalance from its request to its end: searched slice by slice, planned, and then taken step by step.

import type { EventData } from '../../contract/events.ts';
import type { PlannedStep, RebalanceMemo, RebalancePlan, Sketch } from '../../contract/rebalance.ts';
import type { Cluster } from '../cluster.ts';
import type { Head } from '../open-command.ts';

export interface Rebalance {
  /** The position of the request. */
  cause: number;
  /** Its budget, less the steps that have begun. */
  maxMoves: number | undefined;
  maxDisk: number | undefined;
  /** Plans that the cluster has changed under. */
  outdated: number;
  searched: string[];
  sketch: Sketch | undefined;
  /** Those that have not begun, in order. */
  steps: PlannedStep[];
  /** None until the search is over. */
  plan: RebalancePlan | undefined;
  /** Some step of the plan was dropped. */
  flawed: boolean;
}

/** The last plan. It is `final` while it was carried out in full, had budget to spare, and nothing has happened since. */
export interface Rebalanced {
  plan: RebalancePlan;
  position: number;
  final: boolean;
}

const unplanned = () => ({ searched: [], sketch: undefined, steps: [], plan: undefined, flawed: false });

export const movesOf = ({ takes }: PlannedStep) => (takes === 'both' ? 2 : 1);

/** A new request takes the place of the one before. What that has begun goes on. */
export function requestRebalance(cluster: Cluster, { maxMoves, maxDisk }: EventData<'rebalance.requested'>) {
  cluster.rebalance = { cause: cluster.head.position, maxMoves, maxDisk, outdated: 0, ...unplanned() };
}

/** Something has happened that a new search would have to take into account. */
export function unsettle({ rebalance, rebalanced }: Cluster) {
  if (rebalanced) rebalanced.final = false;
  if (rebalance && (rebalance.plan || rebalance.searched.length > 0)) rebalance.flawed = true;
}

function advance(rebalance: Rebalance, begun: number[], dropped: number[]) {
  for (const step of begun.flatMap((place) => rebalance.steps[place] ?? [])) {
    if (rebalance.maxMoves !== undefined) rebalance.maxMoves -= movesOf(step);
    if (rebalance.maxDisk !== undefined) rebalance.maxDisk -= step.disk ?? 0;
  }
  for (const place of [...begun, ...dropped].sort((a, b) => b - a)) rebalance.steps.splice(place, 1);
  if (dropped.length > 0) rebalance.flawed = true;
}

export function evolveRebalance(cluster: Cluster, { type, data }: RebalanceMemo, { position }: Head) {
  const { rebalance, rebalanced } = cluster;
  if (!rebalance) return;
  switch (type) {
    case 'rebalance.sketched':
      rebalance.sketch = data;
      return;
    case 'rebalance.searched':
      rebalance.sketch = undefined;
      rebalance.searched = [...rebalance.searched, ...data.nodes];
      rebalance.steps = [...rebalance.steps, ...data.steps];
      return;
    case 'rebalance.planned':
      rebalance.plan = data;
      cluster.rebalanced = { plan: data, position, final: false };
      return;
    case 'rebalance.advanced':
      return advance(rebalance, data.begun, data.dropped);
    case 'rebalance.outdated':
      cluster.rebalance = { ...rebalance, outdated: rebalance.outdated + 1, ...unplanned() };
      return;
    case 'rebalance.ended':
      if (rebalanced) rebalanced.final = !rebalance.flawed && !rebalanced.plan.cutShort;
      cluster.rebalance = undefined;
  }
}
