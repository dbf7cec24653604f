// What a decision's steps do.
import { type IssuedCommand, isCommand, type Memo, type Step, type WorkloadNotice } from '../../contract/entries.ts';
import type { Resources } from '../../contract/quantity.ts';
import { addCopy, addHold, changeCopy, dropHold, succeed } from '../accounts.ts';
import { type Cluster, missing } from '../cluster.ts';
import type { Node } from '../node.ts';
import type { Head, OpenCommand } from '../open-command.ts';
import { Copy, LIFE_CYCLE, type Replica } from '../replica.ts';
import { same } from '../size.ts';
import type { Workload } from '../workload.ts';
import { close, forgetIfGone, spendBudget } from './closing.ts';
import { evolveRebalance, unsettle } from './rebalance.ts';
import { countUnrest, noteRoleTaken, UNASKED } from './standing.ts';

type ForReplica = Exclude<IssuedCommand, { type: 'fence' | 'provision' }>;
type Subject = Pick<OpenCommand, 'node' | 'copy' | 'source' | 'before'>;

/** Most copies share their workload's size, which saves memory and makes comparing them free. */
function sized(cluster: Cluster, workload: Workload, resources: Resources) {
  if (resources === workload.size.plain) return workload.size;
  const size = cluster.resources.sizeOf(resources);
  return same(size.grains, workload.size.grains) ? workload.size : size;
}

const copyOn = (replica: Replica | undefined, node: string) => replica?.copies.find((copy) => copy.node.name === node);
const motiveOf = ({ data, causes }: IssuedCommand) => ({ reason: data.reason, causes });

function arrive(cluster: Cluster, issued: IssuedCommand & { type: 'start' | 'move' }, node: Node, from?: Copy): Copy {
  const { data } = issued;
  const workload = cluster.workload(data.workload);
  const replica = cluster.replicas.get(data.replica) ?? {
    id: data.replica,
    index: data.index,
    copies: [],
    command: undefined,
  };
  const copy = new Copy(workload, replica, node, sized(cluster, workload, data.resources));
  copy.group = 'group' in data ? data.group : (from?.group ?? 0);
  copy.revision = data.revision;
  copy.heir = issued.heir === data.replica;
  copy.placedBy = issued.sequence;
  copy.placedFor = data.reason;
  addCopy(cluster, copy);
  if (from) {
    changeCopy(cluster, from, { leaving: motiveOf(issued), heir: false, yielded: false });
    succeed(cluster, from, copy);
  }
  return copy;
}

function changeInPlace(cluster: Cluster, issued: Exclude<ForReplica, { type: 'move' }>, copy: Copy) {
  const { workload } = copy;
  const stand = LIFE_CYCLE[issued.type]?.issued;
  switch (issued.type) {
    case 'start': {
      const size = sized(cluster, workload, issued.data.resources);
      const { revision, group } = issued.data;
      const returned = copy.returned || copy.stale;
      return changeCopy(cluster, copy, {
        ...stand,
        size,
        resizing: undefined,
        revision,
        group,
        stale: false,
        returned,
      });
    }
    case 'update':
      return changeCopy(cluster, copy, { resizing: sized(cluster, workload, issued.data.resources) });
    case 'unretire':
      changeCopy(cluster, copy, { ...stand, stale: false });
      return succeed(cluster, copy, undefined);
    case 'retire':
    case 'stop':
      return changeCopy(cluster, copy, { ...stand, leaving: motiveOf(issued), heir: false });
    case 'promote':
      workload.epoch = issued.data.epoch;
      changeCopy(cluster, copy, { ...stand, heir: false });
      cluster.touchWorkload(workload);
      return noteRoleTaken(cluster, workload);
    case 'demote': {
      const heir = cluster.replicas.get(issued.heir ?? '')?.copies.find((one) => !one.ending);
      if (heir) changeCopy(cluster, heir, { heir: true });
      if (issued.voluntary) workload.vacancy = motiveOf(issued);
      return changeCopy(cluster, copy, { ...stand, yielded: true });
    }
  }
}

function commandReplica(cluster: Cluster, issued: ForReplica): Subject {
  const replica = cluster.replicas.get(issued.data.replica);
  if (replica?.command) close(cluster, replica.command, 'void');
  if (issued.type === 'move') {
    const source = copyOn(replica, issued.data.from) ?? missing('copy of', issued.data.replica);
    const node = cluster.node(issued.data.to);
    return { node, copy: arrive(cluster, issued, node, source), source, before: undefined };
  }
  const node = cluster.node(issued.data.node);
  const copy = copyOn(replica, node.name);
  if (copy) {
    const before = { state: copy.state, role: copy.role, stale: copy.stale };
    changeInPlace(cluster, issued, copy);
    return { node, copy, source: undefined, before };
  }
  if (issued.type !== 'start') return missing('copy of', issued.data.replica);
  const replaced = issued.replaces === undefined ? undefined : cluster.replicas.get(issued.replaces)?.copies[0];
  return { node, copy: arrive(cluster, issued, node, replaced), source: undefined, before: undefined };
}

/** Enters a command among the open ones. */
export function register(cluster: Cluster, command: OpenCommand) {
  cluster.commands.set(command.issued.id, command);
  if (command.copy) command.copy.replica.command = command;
  else if (command.node) command.node.fence = command;
  spendBudget(cluster, command, 1);
}

function issue(cluster: Cluster, issued: IssuedCommand, entry: Head) {
  let subject: Subject = { node: undefined, copy: undefined, source: undefined, before: undefined };
  if (issued.type === 'fence') {
    subject.node = cluster.node(issued.data.node);
    cluster.touchNode(subject.node, 'status');
  } else if (issued.type === 'provision') {
    const { indexes, workload } = issued.data;
    cluster.orders = [...cluster.orders, ...indexes.map((index) => ({ index, workload }))];
  } else subject = commandReplica(cluster, issued);
  const { node, copy, source, before } = subject;
  const command = { issued, entry, node, copy, source, before, stalled: false };
  if (copy && !before) copy.placedAt = entry.position;
  if (copy && issued.voluntary && UNASKED.includes(issued.data.reason)) countUnrest(cluster, copy.workload);
  cluster.sequence = issued.sequence;
  if (issued.data.reason !== 'rebalance') unsettle(cluster);
  register(cluster, command);
  for (const other of copy?.replica.copies ?? []) if (other !== copy) cluster.touchLoad(other.node, false);
  cluster.touchCommand(command, 'open');
}

/** Those that have waited longest are the first to be placed, or given up. */
function waitsOf({ waits }: Workload, missing: number, now: number): Workload['waits'] {
  let left = missing;
  const kept = waits.toReversed().flatMap(({ since, count }) => {
    const staying = Math.min(count, left);
    left -= staying;
    return staying > 0 ? [{ since, count: staying }] : [];
  });
  return [...kept.reverse(), ...(left > 0 ? [{ since: now, count: left }] : [])];
}

function announce(cluster: Cluster, notice: WorkloadNotice, { position }: Head) {
  const workload = cluster.workload(notice.data.workload);
  const began = (earlier?: { since: number; position: number }) => ({
    since: earlier?.since ?? cluster.now,
    position: earlier?.position ?? position,
  });
  if (notice.type === 'workload.waiting') {
    workload.waits = waitsOf(workload, notice.data.missing, cluster.now);
    workload.waiting = notice.data.missing > 0 ? { ...notice.data, ...began(workload.waiting) } : undefined;
  } else if (notice.type === 'workload.blocked') {
    workload.blocked = notice.data.blocked > 0 ? { ...notice.data, ...began(workload.blocked) } : undefined;
  } else if (notice.type === 'workload.abandoned') {
    workload.ended += notice.data.missing;
    workload.waits = waitsOf(workload, (workload.waiting?.missing ?? 0) - notice.data.missing, cluster.now);
  } else workload.announced = { nodes: notice.data.nodes, epoch: notice.data.epoch };
  cluster.touchWorkload(workload);
  forgetIfGone(cluster, workload);
}

function remember(cluster: Cluster, memo: Memo, entry: Head) {
  switch (memo.type) {
    case 'room.held': {
      const workload = cluster.workload(memo.data.workload);
      if (memo.data.preempts) countUnrest(cluster, workload);
      return void addHold(cluster, workload, cluster.node(memo.data.node), memo.data.withRole);
    }
    case 'room.released': {
      const hold = cluster.workload(memo.data.workload).holds.find(({ node }) => node.name === memo.data.node);
      return dropHold(cluster, hold ?? missing('hold on', memo.data.node));
    }
    case 'spares.chosen':
      cluster.spares = memo.data.nodes;
      return cluster.touchPolicy();
    case 'allocator.failed': {
      const workload = cluster.workloads.get(memo.data.workload ?? '');
      (workload ?? cluster).fault = memo.data.error;
      return workload && cluster.touchWorkload(workload);
    }
    default:
      return evolveRebalance(cluster, memo, entry);
  }
}

/** Folds one step of the decision that `entry` holds. */
export function evolveStep(cluster: Cluster, step: Step, entry: Head) {
  if (isCommand(step)) return issue(cluster, step, entry);
  switch (step.type) {
    case 'workload.waiting':
    case 'workload.blocked':
    case 'workload.abandoned':
    case 'workload.primaries':
      return announce(cluster, step, entry);
    default:
      return remember(cluster, step, entry);
  }
}
