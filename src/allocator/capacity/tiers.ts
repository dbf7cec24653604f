// How many more workloads of a shape fit, and then of smaller ones.

import { type Capacity, type CapacityQuestion, MOST_WORKLOADS } from '../../contract/api/capacity.ts';
import { InputError } from '../../contract/errors.ts';
import type { WorkloadSpec } from '../../contract/workload.ts';
import type { Allocator } from '../allocator.ts';
import { countCauses } from '../choice/refusals.ts';
import { Counter, type Obstacle } from './counting.ts';
import { Shrinking } from './shrinking.ts';

/** Counting stops here too, however few workloads that is. */
const MOST_REPLICAS = 300_000;

function requireSize({ resources, primaryResources, primaries }: WorkloadSpec, what: string) {
  const amounts = [...Object.values(resources), ...(primaries > 0 ? Object.values(primaryResources) : [])];
  if (!amounts.some((amount) => amount > 0))
    throw new InputError(`${what} takes no resources, so there is no end to how many fit`);
}

export function countTiers(
  allocator: Allocator,
  full: WorkloadSpec,
  { shrinkTo, limit = MOST_WORKLOADS }: Pick<CapacityQuestion, 'shrinkTo' | 'limit'>,
): Required<Omit<Capacity, 'loss'>> {
  if (full.replicas === 'all' || full.replicas === 0)
    throw new InputError('the shape must have 1 replica or more, as a count');
  requireSize(full, 'the shape');
  const shrinking = shrinkTo && new Shrinking(full, shrinkTo);
  if (shrinking) requireSize(shrinking.shapeAt(new Map()), 'the shape to shrink to');
  const most = Math.min(limit, Math.ceil(MOST_REPLICAS / full.replicas));
  const counter = new Counter(allocator);
  const tiers: Capacity['tiers'] = [];
  const placements: string[][] = [];
  const answer = (obstacle: Obstacle) => ({
    fits: placements.length,
    tiers,
    refusals: countCauses(obstacle.nodes),
    ...obstacle,
    placements,
  });

  for (let shape = full; placements.length < most; ) {
    const outcome = counter.add(shape);
    if (Array.isArray(outcome)) {
      const { resources, primaryResources } = shape;
      const tier = tiers.at(-1);
      if (tier?.resources === resources) tier.count++;
      else tiers.push({ resources, primaryResources, count: 1 });
      placements.push(outcome);
      continue;
    }
    const refusals = new Map(Object.entries(countCauses(outcome.nodes)));
    const smaller = shrinking?.largest(
      (one) => counter.fits(one),
      (name) => refusals.get(name) ?? 0,
    );
    if (smaller) shape = smaller;
    else {
      const last = shrinking ? counter.add(shrinking.shapeAt(new Map())) : outcome;
      return answer(Array.isArray(last) ? outcome : last);
    }
  }
  return answer({ stoppedBy: 'limit', nodes: [] });
}
