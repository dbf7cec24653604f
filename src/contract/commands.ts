// What allot sends. Only the types of these schemas are on the decision path; the values serve the API descriptions.
import * as z from 'zod';
import type { RuleSpec } from './rules.ts';

const node = z.string();
const resources = z.record(z.string(), z.number());

const DEPARTURE_REASONS = [
  'node-failed',
  'zone-lost',
  'replica-failed',
  'below-real-limits',
  'shares-node',
  'wrong-size',
  'node-upgrade',
  'drain',
  'requested',
  'soft-drain',
  'exclusivity',
  'breaks-rule',
  'spare',
  'surplus',
  'spread',
  'score',
  'rebalance',
  'make-room',
  'preempted',
  'stale',
  'undeployed',
] as const;

const OTHER_REASONS = [
  'missing',
  'node-recovered',
  'fell-behind',
  'resize',
  'revision',
  'regroup',
  'vacant',
  'failover',
  'unfit',
  'dependent',
  'deficit',
] as const;

const reason = z.enum([...DEPARTURE_REASONS, ...OTHER_REASONS]);

const replica = {
  reason,
  workload: z.string(),
  replica: z.string(),
  index: z.int(),
  revision: z.union([z.string(), z.number()]).optional(),
  payload: z.unknown().optional(),
};

function message<Type extends string, Shape extends z.ZodRawShape>(type: Type, meaning: string, shape: Shape) {
  return { type, meaning, data: z.object(shape) };
}

export const COMMANDS = [
  message('start', 'Run the replica as a standby. Done once it serves, with current data if it has any.', {
    ...replica,
    node,
    mode: z.enum(['create', 'restart', 'resync']),
    resources,
    group: z.int(),
    primaries: z.array(node).optional(),
  }),
  message('move', 'Run the replica on `to`, and remove it from `from` unless `fromLost` is set.', {
    ...replica,
    from: node,
    to: node,
    fromLost: z.boolean(),
    overlap: z.boolean(),
    resources,
  }),
  message('update', 'Give the running replica this size, group and revision.', {
    ...replica,
    node,
    resources,
    group: z.int(),
  }),
  message('retire', 'Take the replica out of service, and pass its data on.', { ...replica, node }),
  message('unretire', 'Put a retiring replica back in service.', { ...replica, node }),
  message('stop', 'Remove the replica.', { ...replica, node, deleteData: z.boolean() }),
  message('promote', 'Make the replica primary. Anything that shows a lower `epoch` is an old primary.', {
    ...replica,
    node,
    epoch: z.int(),
    primaryResources: resources,
  }),
  message('demote', 'Make the primary a standby.', { ...replica, node }),
  message('fence', "Cut the node's power.", { reason, node }),
  message('provision', 'Order more nodes. Done once the order is placed.', {
    reason,
    workload: z.string(),
    count: z.int(),
    resources,
    indexes: z.array(z.int()),
    require: z.array(z.custom<RuleSpec>().meta({ type: 'object' })),
    exclusive: z.boolean(),
  }),
] as const;

const hindrance = {
  workload: z.string(),
  reason: z.enum(['no-room', 'held', 'grace', 'fencing', 'data-unavailable', 'dependency', 'frozen', 'backoff']),
  refusals: z.record(z.string(), z.int()).optional(),
};

export const rejectionReason = z.enum(['malformed', 'impossible', 'conflict', 'stale', 'wrong-partition']);

export const NOTICES = [
  message('event.rejected', 'An event had no effect.', {
    event: z.string().optional(),
    source: z.string().optional(),
    reason: rejectionReason,
    message: z.string(),
  }),
  message(
    'workload.waiting',
    'So many replicas have not been started, and why. A count of 0 means that the wait is over.',
    {
      ...hindrance,
      missing: z.int(),
    },
  ),
  message('workload.blocked', 'So many replicas should leave and have no way to. A count of 0 lifts it.', {
    ...hindrance,
    blocked: z.int(),
  }),
  message('workload.abandoned', 'Replicas waited for `giveUpAfter`.', { workload: z.string(), missing: z.int() }),
  message('workload.primaries', 'The primaries changed.', {
    workload: z.string(),
    nodes: z.array(node),
    epoch: z.int(),
  }),
  message('command.voided', 'A command needs no answer, and must not be carried out.', { command: z.string() }),
] as const;

type Of<Declared> = Declared extends { type: infer Type; data: infer Data }
  ? { type: Type; data: z.output<Data> }
  : never;

export type Command = Of<(typeof COMMANDS)[number]>;
export type CommandType = Command['type'];
export type CommandData<Type extends CommandType> = Extract<Command, { type: Type }>['data'];
export type Notice = Of<(typeof NOTICES)[number]>;
export type NoticeData<Type extends Notice['type']> = Extract<Notice, { type: Type }>['data'];
export type Reason = z.output<typeof reason>;
export type Hindrance = z.output<typeof hindrance.reason>;
export type RejectionReason = NoticeData<'event.rejected'>['reason'];
