import { compareText } from '../../cluster/node.ts';
import type { NodeIndex } from './node-index.ts';
import type { Request } from './request.ts';

export type Refusals = Record<string, number>;

export function countCauses(refused: { cause: string }[]): Refusals {
  const counts = new Map<string, number>();
  for (const { cause } of refused) counts.set(cause, (counts.get(cause) ?? 0) + 1);
  return Object.fromEntries([...counts].sort(([a], [b]) => compareText(a, b)));
}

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

/** A node that the request's own terms leave out counts as ruled out. */
const RULED_OUT = { cause: 'rule' };

function count(request: Request): Refusals {
  const refused = [];
  for (const node of request.cluster.nodes.values()) {
    const refusal = request.refusal(node) ?? (request.admits(node) ? undefined : RULED_OUT);
    if (refusal) refused.push(refusal);
  }
  return countCauses(refused);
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
