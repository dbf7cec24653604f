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
    'Adds a node, or replaces its capacity and labels. One that is down, cordoned or draining stays so.',
    fields({
      node,
      zone: zone.default('default'),
      capacity: supply,
      labels: nodeLabels.default({}),
      index: index.optional(),
      overhead: demand.optional(),
    }),
  ),
  event(
    'node.failed',
    'Reports a node as unreachable. Set `fenced` if its power is certainly cut.',
    fields({ node, fenced: flag }),
  ),
  event('node.recovered', 'Reports a failed node as reachable, its replicas still on it.', fields({ node })),
  event('node.cordoned', 'Closes a node to further replicas.', fields({ node })),
  event('node.uncordoned', 'Opens a node again, and calls off its drain.', fields({ node })),
  event(
    'drain.requested',
    'Closes a node, and sends its replicas elsewhere.',
    fields({ node, only: z.enum(['primaries', 'standbys']).optional(), soft: flag, upgrade: flag, force: flag }).refine(
      ({ soft, force }) => !(soft && force),
      'a drain cannot be both soft and forced',
    ),
  ),
  event('node.removed', 'Forgets a node, which is taken to be powered off.', fields({ node, deleteData: flag })),
  event('zone.lost', 'Reports all the nodes of a zone as failed, in one moment.', fields({ zone, fenced: flag })),
  event('zone.restored', 'Undoes `zone.lost`. Nodes that failed on their own stay down.', fields({ zone })),
  event('zone.removed', 'Does `node.removed` for a whole zone.', fields({ zone, deleteData: flag })),
  event('deploy.requested', 'Creates a workload, or replaces its definition in full.', workloadSpec),
  event('undeploy.requested', 'Removes a workload with its replicas.', fields({ workload, deleteData: flag })),
  event(
    'replica.observed',
    'Enters a replica that allot did not start. Missing fields come from the workload.',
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
  event('replica.failed', 'Reports a crash on a healthy node.', addressed(fields(address))),
  event('replica.completed', 'Reports that one run of a task has ended well.', addressed(fields(address))),
  event('move.requested', 'Sends one replica to another node.', addressed(fields({ ...address, to: node.optional() }))),
  event(
    'promote.requested',
    'Asks for the copy on this node to become primary.',
    fields({ workload, node, acceptDataLoss: flag }),
  ),
  event(
    'promotion.scored',
    'Rates a copy for the primary role. Below zero it may not have it.',
    fields({ workload, node, score }),
  ),
  event(
    'rebalance.requested',
    'Starts a search for a more even load, and carries out the result.',
    fields({ maxMoves: index.optional(), maxDisk: bytes.optional() }),
  ),
  event('policy.changed', 'Sets the policy fields that it names, and leaves the others.', policyChange),
  event('command.succeeded', 'Answers that a command has been carried out.', fields({ command: name })),
  event(
    'command.failed',
    'Answers that a command was not carried out, and has left nothing behind.',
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
