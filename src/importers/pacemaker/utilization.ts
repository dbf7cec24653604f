// Utilization as capacity and resources. Pacemaker's numbers have no unit, and are kept as they are.
import { quote } from '../../contract/fields.ts';
import type { Resources } from '../../contract/quantity.ts';
import type { Transcript } from '../transcript.ts';
import type { Model } from './model.ts';
import type { Settings } from './rules.ts';

/** What a node has of anything that it does not declare. Pacemaker counts in 32 bits, so this is never reached. */
const UNLIMITED = 2 ** 41;

interface User {
  place: string;
  utilization: Settings;
}

function amountsOf({ place, utilization }: User, transcript: Transcript): Resources {
  return Object.fromEntries(
    [...utilization].map(([name, given]) => {
      const amount = Math.max(0, Number.parseInt(given, 10) || 0);
      if (String(amount) !== given)
        transcript.note(place, `utilization ${quote(name)} is ${quote(given)}, and counts as ${amount}`);
      return [name, amount];
    }),
  );
}

export function readUtilization(model: Model, transcript: Transcript) {
  const strategy = model.options.get('placement-strategy') ?? 'default';
  const names = new Set([...model.resources.byId.values()].flatMap(({ utilization }) => [...utilization.keys()]));
  if (strategy === 'default') {
    if (names.size > 0)
      transcript.note(
        model.configuration.place,
        'utilization is left out, since the default placement-strategy ignores it',
      );
    return { capacityOf: () => ({}), demandOf: () => undefined };
  }
  if (strategy === 'minimal')
    transcript.add(model.configuration.place, { type: 'policy.changed', data: { firstFit: 1 } });
  const unlimited = Object.fromEntries([...names].map((name) => [name, UNLIMITED]));
  return {
    capacityOf: (node: User) => ({ ...unlimited, ...amountsOf(node, transcript) }),
    demandOf: (resource: User) => amountsOf(resource, transcript),
  };
}
