// What failures rule out for now. Each answer sets the alarm for when it will change.
import type { Node } from '../../cluster/node.ts';
import type { Copy, Retry } from '../../cluster/replica.ts';
import type { Failures } from '../../cluster/workload.ts';
import { millis } from '../../contract/duration.ts';
import type { Policy } from '../../contract/policy.ts';
import type { Case } from '../case.ts';

const FIRST_PAUSE_MS = 5000;
const SHORTEST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 300_000;
const MOST_UNREST = { base: 32, perCopy: 16 };

/** The pause after so many failures. It doubles, but `maxFailures` of them always fit in the window. */
function pauseAfter(failures: number, { failureWindow, maxFailures }: Policy): number {
  const longest = Math.min(LONGEST_PAUSE_MS, Math.max(SHORTEST_PAUSE_MS, millis(failureWindow) / (maxFailures + 1)));
  return failures < 1 ? 0 : Math.floor(Math.min(longest, FIRST_PAUSE_MS * 2 ** Math.min(failures - 1, 16)));
}

export function mayRetry(subject: Case, retry: Retry | undefined): boolean {
  if (!retry) return true;
  const { cluster, watches } = subject.context;
  const due = retry.at + pauseAfter(retry.attempts, cluster.policy);
  return watches.hasCome(subject, due, retry.attempts >= cluster.policy.maxFailures);
}

/** It can be sent a command now. */
export const isFree = (copy: Copy, subject: Case) => copy.node.reachable && !copy.busy && mayRetry(subject, copy.retry);

export class Backoff {
  /** The nodes that take no new replica of the workload, and until when. */
  readonly shunned: Map<string, number> | undefined;
  /** So many replicas failed to arrive, and wait to try again before they look elsewhere. */
  paused = 0;
  readonly #subject: Case;
  readonly #avoided: Map<string, Failures> | undefined;

  constructor(subject: Case) {
    const { workload, context } = subject;
    this.#subject = subject;
    if (workload.failures.length === 0) return;
    const { policy, nodes } = context.cluster;
    this.shunned = new Map();
    this.#avoided = new Map();
    for (const record of workload.failures) {
      const { node, times, arriving } = record;
      const forgiven = (times.at(-policy.maxFailures) ?? Number.NEGATIVE_INFINITY) + millis(policy.failureWindow);
      const retry = (times.at(-1) ?? 0) + pauseAfter(times.length, policy);
      if (!context.watches.hasCome(subject, forgiven, true)) {
        this.shunned.set(node, forgiven);
        this.#avoided.set(node, record);
      } else if (arriving && !context.watches.hasCome(subject, retry)) {
        this.shunned.set(node, retry);
        const target = nodes.get(node);
        if (target) context.watches.node(subject, target);
        if (target?.open) this.paused++;
      }
    }
  }

  /** It has changed unasked far more often than any remedy takes, so for a while it neither does that nor preempts. */
  get rests(): boolean {
    const { workload, context } = this.#subject;
    const { unrest, copies, holds } = workload;
    if (!unrest || unrest.commands < MOST_UNREST.base + MOST_UNREST.perCopy * (copies.size + holds.length))
      return false;
    return !context.watches.hasCome(this.#subject, unrest.until, true);
  }

  /** The failures for which the workload avoids the node, if it does. */
  avoids(node: Node): Failures | undefined {
    return this.#avoided?.get(node.name);
  }

  /** The first crash is restarted at once; later ones wait. */
  mayRestartOn(node: Node): boolean {
    const { workload, context } = this.#subject;
    const times = workload.failures.find((record) => record.node === node.name)?.times ?? [];
    return context.watches.hasCome(
      this.#subject,
      (times.at(-1) ?? 0) + pauseAfter(times.length - 1, context.cluster.policy),
    );
  }
}
