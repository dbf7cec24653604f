import { compareText } from '../../cluster/node.ts';
import type { NodeIndex } from './node-index.ts';
import type { Request } from './request.ts';

export type Refusals = Record<string, number>;

const remembered = new WeakMap<NodeIndex, { state: string; answers: Map<string, Refusals> }>();

/** Equal for requests that every node must answer alike. Nothing, if the answer is this workload's alone. */
function likeness({
  workload,
  rules,
  guards,
  shunned,
  capped,
  failure,
  grains,
  role,
  cluster,
  terms,
}: Request): string | undefined {
  if (workload.copies.size + workload.holds.length + rules.live.length + guards.length > 0 || shunned || capped || role)
    return undefined;
  return workload.spec.exclusive || cluster.exclusives > 0 || terms.node
    ? undefined
    : `${failure} ${grains} ${rules.signature}`;
}

function count(request: Request): Refusals {
  const counts = new Map<string, number>();
  for (const node of request.cluster.nodes.values()) {
    const cause = request.refusal(node) ?? (request.admits(node) ? undefined : 'rule');
    if (cause) counts.set(cause, (counts.get(cause) ?? 0) + 1);
  }
  return Object.fromEntries([...counts].sort(([a], [b]) => compareText(a, b)));
}

/** Counts the nodes by the filter that stops each first. Many waiting workloads of one shape share one count. */
export function refusalsOf(request: Request): Refusals {
  const { index } = request.context;
  const key = likeness(request);
  if (key === undefined) return count(request);
  const state = `${index.era} ${index.loads.cursor()}`;
  const known = remembered.get(index);
  const answers = known?.state === state ? known.answers : new Map<string, Refusals>();
  remembered.set(index, { state, answers });
  const refusals = answers.get(key) ?? count(request);
  answers.set(key, refusals);
  return refusals;
}
