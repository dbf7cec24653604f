// What a node offers and a pod asks, as the Kubernetes scheduler counts it.
import { fromGrains, isBytes, parseQuantity, type Resources, toGrains } from '../../contract/quantity.ts';
import { ImportError } from '../transcript.ts';
import type { Node, Pod, Quantities } from './dump.ts';

type Grains = Map<string, number>;

function grainsOf(place: string, quantities: Quantities, side: 'demand' | 'supply'): Grains {
  return new Map(
    Object.entries(quantities).map(([given, quantity]) => {
      const name = given === 'ephemeral-storage' ? 'disk' : given;
      // The API server writes `1.1Gi` as thousandths of a byte, which the scheduler rounds up.
      const milli = isBytes(name) ? /^(\d+)m$/.exec(String(quantity))?.[1] : undefined;
      const amount = parseQuantity(name, milli ? String((BigInt(milli) + 999n) / 1000n) : quantity, side);
      if (!amount.ok) throw new ImportError(place, `${given}: ${amount.message}`);
      return [name, toGrains(name, amount.value)];
    }),
  );
}

function combine(all: Grains[], by: (a: number, b: number) => number): Grains {
  const result: Grains = new Map();
  for (const [name, grains] of all.flatMap((one) => [...one])) result.set(name, by(result.get(name) ?? 0, grains));
  return result;
}

const sum = (all: Grains[]) => combine(all, (a, b) => a + b);

const toResources = (grains: Grains): Resources =>
  Object.fromEntries(
    [...grains].filter(([, amount]) => amount > 0).map(([name, amount]) => [name, fromGrains(name, amount)]),
  );

export const capacityOf = ({ place, status }: Node) => toResources(grainsOf(place, status.allocatable, 'supply'));

/** Init containers run one at a time, each beside the sidecars that were started before it. */
export function requestsOf({ place, spec }: Pod, countsPods: boolean): Resources {
  const read = (quantities: Quantities) => grainsOf(place, quantities, 'demand');
  const sidecars: Grains[] = [];
  const phases: Grains[] = [];
  for (const { resources, restartPolicy } of spec.initContainers) {
    if (restartPolicy === 'Always') sidecars.push(read(resources.requests));
    else phases.push(sum([...sidecars, read(resources.requests)]));
  }
  phases.push(sum([...sidecars, ...spec.containers.map(({ resources }) => read(resources.requests))]));
  // Requests for the pod as a whole replace those of its containers.
  const whole = new Map([...combine(phases, Math.max), ...read(spec.resources.requests)]);
  return toResources(sum([whole, read(spec.overhead), read(countsPods ? { pods: 1 } : {})]));
}
