import * as z from 'zod';
import { count, fields, flag, index, labels, name, role, score, text } from './fields.ts';
import { policyChange } from './policy.ts';
import { bytes, demand, supply } from './quantity.ts';
import { workloadSpec } from './workload.ts';

const node = name;
const zone = name;
const workload = name;

const address = { replica: name.optional(), workload: workload.optional(), node: node.optional() };
export type ReplicaAddress = z.output<z.ZodObject<typeof address>>;

const addressed = <T extends z.ZodType<ReplicaAddress>>(schema: T) =>
  schema.refine((to) => to.replica || (to.workload && to.node), 'needs "replica", or both "workload" and "node"');

const nodeLabels = labels.refine(
  (given) => !('node' in given || 'zone' in given),
  '"node" and "zone" are labels of every node already; set them as fields, beside "labels"',
);

function event<Type extends string, Data extends z.ZodType>(type: Type, meaning: string, data: Data) {
  return { type, meaning, data };
}

/** Every event that a publisher may send. */
export const EVENTS = [
  event(
    'node.joined',
    'A new node, or new facts about a known one. It lifts no failure, cordon or drain.',
    fields({
      node,
      zone: zone.default('default'),
      capacity: supply,
      labels: nodeLabels.default({}),
      index: index.optional(),
      overhead: demand.optional(),
    }),
  ),
  event('node.failed', 'It is down. `fenced`: known to be powered off.', fields({ node, fenced: flag })),
  event('node.recovered', 'It is up again, with what it held.', fields({ node })),
  event('node.cordoned', 'It takes nothing new.', fields({ node })),
  event('node.uncordoned', 'Ends a cordon or a drain.', fields({ node })),
  event(
    'drain.requested',
    'Cordon and empty a node.',
    fields({ node, only: z.enum(['primaries', 'standbys']).optional(), soft: flag, upgrade: flag, force: flag }).refine(
      ({ soft, force }) => !(soft && force),
      'a drain cannot be both soft and forced',
    ),
  ),
  event('node.removed', 'Gone for good, which implies fenced.', fields({ node, deleteData: flag })),
  event('zone.lost', 'Every node in the zone failed.', fields({ zone, fenced: flag })),
  event('zone.restored', 'The nodes that `zone.lost` took down recovered.', fields({ zone })),
  event('zone.removed', 'Every node in the zone is removed.', fields({ zone, deleteData: flag })),
  event('deploy.requested', 'The whole desired state of one workload.', workloadSpec),
  event('undeploy.requested', 'Stop all of a workload.', fields({ workload, deleteData: flag })),
  event(
    'replica.observed',
    'Adopt something that already runs. What is left out is as deployed.',
    fields({
      workload,
      node,
      replica: name.optional(),
      index: index.optional(),
      role: role.default('standby'),
      epoch: z
        .int()
        .min(0)
        .max(2 ** 52)
        .optional(),
      group: count.optional(),
      resources: demand.optional(),
      revision: z.union([text, z.number()]).optional(),
    }),
  ),
  event('replica.failed', 'A replica stopped running; its node is fine.', addressed(fields(address))),
  event('replica.completed', 'A replica of a task finished, and is gone.', addressed(fields(address))),
  event(
    'move.requested',
    'An operator wants a replica elsewhere.',
    addressed(fields({ ...address, to: node.optional() })),
  ),
  event('promote.requested', 'An operator wants the role on a node.', fields({ workload, node, acceptDataLoss: flag })),
  event(
    'promotion.scored',
    "How fit a node's copy is to be primary. Negative: unfit.",
    fields({ workload, node, score }),
  ),
  event(
    'rebalance.requested',
    'Even out the load, within a budget.',
    fields({ maxMoves: index.optional(), maxDisk: bytes.optional() }),
  ),
  event('policy.changed', "Merged into the cluster's policy, field by field.", policyChange),
  event('command.succeeded', 'The executor finished the command.', fields({ command: name })),
  event(
    'command.failed',
    'The executor could not, and has undone what it began.',
    fields({ command: name, error: text.optional() }),
  ),
] as const;

type Of<Declared, Side extends 'input' | 'output'> = Declared extends { type: infer Type; data: infer Data }
  ? { type: Type; data: Side extends 'input' ? z.input<Data> : z.output<Data> }
  : never;

/** An event as a publisher writes it. */
export type EventInput = Of<(typeof EVENTS)[number], 'input'>;
/** An event with its quantities read and its defaults filled in. */
export type Event = Of<(typeof EVENTS)[number], 'output'>;
export type EventType = Event['type'];
export type EventData<Type extends EventType> = Extract<Event, { type: Type }>['data'];
