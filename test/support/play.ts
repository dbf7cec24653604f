// Plays events through the real worker, a step at a time, and shows what came of each.
import { millis } from '../../src/contract/duration.ts';
import { isCommand } from '../../src/contract/entries.ts';
import { Simulation, START } from '../../src/simulator/simulation.ts';

export const event = (type, data = {}) => ({ type, data });
export const node = (name, facts = {}) =>
  event('node.joined', { node: name, capacity: { cpu: 8, memory: '32Gi' }, ...facts });
/** `nodes('a', 2)` joins a1 and a2. */
export const nodes = (prefix, count, facts) =>
  Array.from({ length: count }, (_, i) => node(`${prefix}${i + 1}`, facts));
export const deploy = (workload, spec = {}) => event('deploy.requested', { workload, resources: { cpu: 1 }, ...spec });
export const policy = (fields) => event('policy.changed', fields);
/** Adopts replicas in the order of their indexes; `n1*` is a primary. */
export const on = (workload, ...places) =>
  places.map((place) =>
    event('replica.observed', {
      workload,
      node: place.replace('*', ''),
      role: place.endsWith('*') ? 'primary' : 'standby',
    }),
  );
/** In a list of events: what follows happens so much later. */
export const later = (length) => ({ later: millis(length) });

/** Completes short events, with times from `later`. */
export function stamped(events, subject = 'default') {
  let now = START;
  return events.flat(Number.POSITIVE_INFINITY).flatMap((one, i) => {
    now += one.later ?? 0;
    return 'later' in one
      ? []
      : [{ specversion: '1.0', id: `e${i}`, source: 'test', subject, time: new Date(now).toISOString(), ...one }];
  });
}

/** Gives the ledger, the final state, and the commands with their times. `takes` maps a command type to a duration. */
export function play(events, { takes = {}, fails = [] } = {}) {
  const simulation = new Simulation({
    takes: Object.fromEntries(Object.entries(takes).map(([type, length]) => [type, millis(length)])),
    fails,
  });
  const ledger = [...simulation.run(stamped(events))].flat();
  const steps = ledger.flatMap(({ entry }) =>
    (entry.steps ?? []).map((step) => ({ ...step, after: Date.parse(entry.time) - START })),
  );
  const machine = simulation.worker.machines.get('default');
  return { ledger, steps, commands: steps.filter(isCommand), machine, cluster: machine?.cluster };
}
