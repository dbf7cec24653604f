// What an executor's answer does.
import type { IssuedCommand } from '../../contract/entries.ts';
import { changeCopy, dropCopy, succeed } from '../accounts.ts';
import type { Cluster } from '../cluster.ts';
import { addsReplica, type OpenCommand } from '../open-command.ts';
import { type Copy, LIFE_CYCLE } from '../replica.ts';
import { close, forgetIfGone, retried } from './closing.ts';
import { cancelOrders, changeNode, fail } from './nodes.ts';
import { countFailure, dismissHeirs, markBehind } from './standing.ts';

/** Copies on down nodes are stale once the one that replaces them is ready. */
function supersede(cluster: Cluster, copy: Copy) {
  const { predecessor, workload } = copy;
  if (!predecessor) return;
  supersede(cluster, predecessor);
  if (!predecessor.node.outage || !workload.spec.stateful) return;
  changeCopy(cluster, predecessor, { stale: true });
  succeed(cluster, predecessor, undefined);
}

function leaveSource(cluster: Cluster, source: Copy, fromLost: boolean) {
  if (!source.workload.copies.has(source)) return;
  if (!fromLost || source.state === 'halted') return dropCopy(cluster, source);
  changeCopy(cluster, source, { stale: true });
  succeed(cluster, source, undefined);
}

function carriedOut(cluster: Cluster, command: OpenCommand, copy: Copy) {
  const { issued, source } = command;
  const { workload } = copy;
  if (issued.type === 'stop') return dropCopy(cluster, copy);
  const change = { ...LIFE_CYCLE[issued.type]?.succeeded, retry: undefined };
  if (issued.type === 'update') {
    const { group, revision } = issued.data;
    return changeCopy(cluster, copy, {
      ...change,
      size: copy.resizing ?? copy.size,
      resizing: undefined,
      group,
      revision,
    });
  }
  const arrived = change.state === 'ready';
  changeCopy(cluster, copy, arrived ? { ...change, hasData: true, behind: false, stale: false } : change);
  if (issued.type === 'move' && source) leaveSource(cluster, source, issued.data.fromLost);
  if (addsReplica(command) && workload.lost > 0) workload.lost--;
  if (issued.type === 'promote') noteFilled(cluster, copy);
  if (arrived) supersede(cluster, copy);
  markBehind(cluster, workload);
}

function noteFilled(cluster: Cluster, { workload }: Copy) {
  const primaries = [...workload.copies].filter((copy) => copy.role === 'primary');
  if (primaries.length >= Math.min(workload.spec.primaries, workload.copies.size)) workload.vacancy = undefined;
  cluster.touchWorkload(workload);
}

function undone(cluster: Cluster, { issued, before }: OpenCommand, copy: Copy) {
  const counts = issued.type === 'start' || issued.type === 'move' || issued.type === 'promote';
  if (counts) countFailure(cluster, copy, !before);
  if (!before) return dropCopy(cluster, copy);
  changeCopy(cluster, copy, {
    ...before,
    resizing: undefined,
    yielded: false,
    retry: retried(copy.retry, cluster.now),
  });
  if (issued.type !== 'demote') return;
  dismissHeirs(cluster, copy.workload);
  if (issued.voluntary) copy.workload.vacancy = undefined;
}

function answerProvision(cluster: Cluster, { data }: IssuedCommand & { type: 'provision' }, succeeded: boolean) {
  const workload = cluster.workloads.get(data.workload);
  if (workload) workload.provisionRetry = succeeded ? undefined : retried(workload.provisionRetry, cluster.now);
  if (!succeeded) cancelOrders(cluster, data.workload, data.indexes);
}

/** The first answer counts, so one for a command that is closed does nothing. */
export function answer(cluster: Cluster, id: string, outcome: 'succeeded' | 'failed') {
  const command = cluster.commands.get(id);
  if (!command) return;
  const { issued, copy, node } = command;
  const succeeded = outcome === 'succeeded';
  close(cluster, command, outcome);
  if (copy) {
    (succeeded ? carriedOut : undone)(cluster, command, copy);
    forgetIfGone(cluster, copy.workload);
  } else if (issued.type === 'provision') answerProvision(cluster, issued, succeeded);
  else if (node && succeeded) fail(cluster, [node], true, 'fence');
  else if (node?.outage) {
    changeNode(cluster, node, { outage: { ...node.outage, fenceRetry: retried(node.outage.fenceRetry, cluster.now) } });
  }
}
