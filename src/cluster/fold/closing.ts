// How open commands stall and close, whatever the occasion.
import { changeCopy, succeed } from '../accounts.ts';
import type { Cluster } from '../cluster.ts';
import type { OpenCommand, Outcome } from '../open-command.ts';
import type { Retry } from '../replica.ts';
import type { Workload } from '../workload.ts';

export function spendBudget(cluster: Cluster, { issued, copy, stalled }: OpenCommand, sign: 1 | -1) {
  if (!issued.voluntary || stalled || !copy) return;
  cluster.moving += sign;
  copy.workload.moving += sign;
}

export function close(cluster: Cluster, command: OpenCommand, outcome: Outcome) {
  const { issued, copy, node } = command;
  cluster.commands.delete(issued.id);
  spendBudget(cluster, command, -1);
  if (copy) {
    copy.replica.command = undefined;
    cluster.touchCopy(copy);
    // Each of the replica's copies was busy with it.
    for (const { node } of copy.replica.copies) cluster.touchLoad(node);
  }
  if (node?.fence === command) {
    node.fence = undefined;
    cluster.touchNode(node, 'status');
  }
  if (outcome === 'void') cluster.voided.push(command);
  cluster.touchCommand(command, outcome);
}

/** The command's node went down. A move is off, though its target keeps the room until it is stopped. */
export function stall(cluster: Cluster, command: OpenCommand) {
  if (command.stalled) return;
  spendBudget(cluster, command, -1);
  command.stalled = true;
  if (command.issued.type !== 'move' || !command.copy) return;
  if (command.source) succeed(cluster, command.source, undefined);
  changeCopy(cluster, command.copy, { stale: true });
}

export const retried = (retry: Retry | undefined, at: number): Retry => ({ attempts: (retry?.attempts ?? 0) + 1, at });

/** Forgets an undeployed workload once nothing of it is left, and nothing is left to say about it. */
export function forgetIfGone(cluster: Cluster, workload: Workload) {
  const { deployed, copies, waiting, blocked, announced } = workload;
  if (deployed || copies.size > 0 || waiting || blocked || announced.nodes.length > 0) return;
  cluster.workloads.delete(workload.name);
  cluster.epochFloor = Math.max(cluster.epochFloor, workload.epoch);
  for (const node of workload.scores?.keys() ?? []) node.scoredBy.delete(workload);
  cluster.touchWorkload(workload);
}
