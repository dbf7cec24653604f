// The private tables; `npm run migrations` generates their migrations. Users read the views in the schema `allot`.
// What is live and what is past stand in different tables, so the past is only ever appended to.
import { sql } from 'drizzle-orm';
import {
  bigint,
  boolean,
  customType,
  doublePrecision,
  index,
  integer,
  pgSchema,
  primaryKey,
} from 'drizzle-orm/pg-core';
import type { Outcome } from '../cluster/open-command.ts';

export const SCHEMA = 'allot_store';

// Not exported, or a migration would create it. The migrator does that, for its own table.
const store = pgSchema(SCHEMA);

/** Compared by bytes, which is fastest and orders alike on every server. */
const text = customType<{ data: string }>({ dataType: () => 'text collate "C"' });
/** Written as JSON text. Unlike `jsonb`, it keeps the order of keys and costs little to store. */
const json = customType<{ data: string }>({ dataType: () => 'json' });
/** Written as milliseconds since 1970. */
const time = customType<{ data: number }>({ dataType: () => 'timestamp with time zone' });
const whole = (name: string) => bigint(name, { mode: 'number' });
const cluster = () => text('cluster').notNull();

/** One row. A write takes effect only if `writer` and `entries` are still what its projector last saw. */
export const progress = store.table('progress', {
  single: boolean('single').primaryKey().default(true),
  writer: text('writer').notNull().default(''),
  entries: whole('entries').notNull().default(0),
  /** How far each partition has been stored. Only waiting readers use it: a projector resumes by position and hash. */
  offsets: bigint('offsets', { mode: 'number' }).array().notNull().default(sql`'{}'`),
  seenAt: time('seen_at'),
  caughtUpAt: time('caught_up_at'),
});

export const clusters = store.table('clusters', {
  cluster: text('cluster').primaryKey(),
  position: whole('position').notNull(),
  time: time('time').notNull(),
  hash: text('hash').notNull(),
  policy: json('policy').notNull(),
  overdueAfterMs: doublePrecision('overdue_after_ms').notNull(),
  lostZones: json('lost_zones').notNull(),
  spares: json('spares').notNull(),
  fault: text('fault'),
});

export const entries = store.table(
  'entries',
  {
    cluster: cluster(),
    position: whole('position').notNull(),
    time: time('time').notNull(),
    kind: text('kind').notNull(),
    hash: text('hash').notNull(),
    id: text('id'),
    source: text('source'),
    type: text('type'),
    actor: text('actor'),
    node: text('node'),
    workload: text('workload'),
    replica: text('replica'),
    /** An event's data; for another kind, what the entry says besides commands and notices. */
    data: json('data'),
    /** An event's own time, extensions and origin. */
    envelope: json('envelope'),
  },
  (t) => [
    primaryKey({ columns: [t.cluster, t.position] }),
    index('entries_by_time').using('brin', t.time),
    index('entries_by_node').on(t.node, t.cluster, t.position).where(sql`node is not null`),
    index('entries_by_workload').on(t.workload, t.cluster, t.position).where(sql`workload is not null`),
    index('entries_by_replica').on(t.replica, t.cluster, t.position).where(sql`replica is not null`),
    index('entries_rejected').on(t.cluster, t.position).where(sql`kind = 'rejection'`),
  ],
);

export const notices = store.table(
  'notices',
  {
    cluster: cluster(),
    position: whole('position').notNull(),
    step: integer('step').notNull(),
    time: time('time').notNull(),
    type: text('type').notNull(),
    workload: text('workload').notNull(),
    data: json('data').notNull(),
  },
  (t) => [
    primaryKey({ columns: [t.cluster, t.position, t.step] }),
    index('notices_by_workload').on(t.workload, t.cluster, t.position),
  ],
);

export const nodes = store.table(
  'nodes',
  {
    cluster: cluster(),
    node: text('node').notNull(),
    zone: text('zone').notNull(),
    state: text('state').notNull(),
    fenced: boolean('fenced').notNull(),
    downSince: time('down_since'),
    drain: json('drain'),
    index: integer('index'),
    labels: json('labels').notNull(),
    capacity: json('capacity').notNull(),
    used: json('used').notNull(),
    reserve: json('reserve').notNull(),
    fill: doublePrecision('fill').notNull(),
    replicas: integer('replicas').notNull(),
    primaries: integer('primaries').notNull(),
    overfilled: boolean('overfilled').notNull(),
    breachesReserve: boolean('breaches_reserve').notNull(),
  },
  (t) => [primaryKey({ columns: [t.node, t.cluster] })],
);

export const nodeChanges = store.table(
  'node_changes',
  {
    cluster: cluster(),
    node: text('node').notNull(),
    position: whole('position').notNull(),
    time: time('time').notNull(),
    zone: text('zone').notNull(),
    state: text('state').notNull(),
    fenced: boolean('fenced').notNull(),
  },
  (t) => [primaryKey({ columns: [t.node, t.cluster, t.position] })],
);

export const workloads = store.table(
  'workloads',
  {
    cluster: cluster(),
    workload: text('workload').notNull(),
    deployed: boolean('deployed').notNull(),
    version: whole('version').notNull(),
    epoch: whole('epoch').notNull(),
    spec: json('spec').notNull(),
    waiting: json('waiting'),
    blocked: json('blocked'),
    fault: text('fault'),
  },
  (t) => [primaryKey({ columns: [t.workload, t.cluster] })],
);

const placement = () => ({
  cluster: cluster(),
  replica: text('replica').notNull(),
  node: text('node').notNull(),
  workload: text('workload').notNull(),
  index: whole('index').notNull(),
  role: text('role').notNull(),
  state: text('state').notNull(),
  stale: boolean('stale').notNull(),
  behind: boolean('behind').notNull(),
  group: integer('group').notNull(),
  revision: text('revision'),
  resources: json('resources').notNull(),
  fromPosition: whole('from_position').notNull(),
  fromTime: time('from_time').notNull(),
});

export const placements = store.table('placements', placement(), (t) => [
  primaryKey({ columns: [t.replica, t.cluster, t.node] }),
]);

export const pastPlacements = store.table(
  'past_placements',
  { ...placement(), toPosition: whole('to_position').notNull(), toTime: time('to_time').notNull() },
  (t) => [
    primaryKey({ columns: [t.replica, t.cluster, t.node, t.fromPosition] }),
    // Rows of about the same length that hold at a position all began shortly before it. So a few short range scans
    // find them, as a GiST index would, while a write costs only an append. See `placements_at_position`.
    index('past_placements_by_span').on(
      t.cluster,
      sql`floor(ln((to_position - from_position)::float8))`,
      t.fromPosition,
      t.toPosition,
    ),
  ],
);

const command = () => ({
  cluster: cluster(),
  position: whole('position').notNull(),
  sequence: whole('sequence').notNull(),
  time: time('time').notNull(),
  workload: text('workload'),
  replica: text('replica'),
  node: text('node'),
  fromNode: text('from_node'),
  replaces: text('replaces'),
  /** The step, as the ledger has it. */
  issued: json('issued').notNull(),
});

export const openCommands = store.table('open_commands', command(), (t) => [
  primaryKey({ columns: [t.cluster, t.sequence] }),
]);

export const closedCommands = store.table(
  'closed_commands',
  {
    ...command(),
    state: text('state').$type<Outcome>().notNull(),
    closedPosition: whole('closed_position').notNull(),
    closedTime: time('closed_time').notNull(),
  },
  (t) => [
    primaryKey({ columns: [t.cluster, t.position, t.sequence] }),
    index('closed_commands_by_replica').on(t.replica, t.cluster, t.position),
    index('closed_commands_by_workload').on(t.workload, t.cluster, t.position),
    index('closed_commands_by_node').on(t.node, t.cluster, t.position),
    index('closed_commands_by_replaced').on(t.replaces, t.cluster, t.position).where(sql`replaces is not null`),
    index('closed_commands_by_source').on(t.fromNode, t.cluster, t.position).where(sql`from_node is not null`),
  ],
);
