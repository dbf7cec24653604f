// Writes each kind of command for a replica.
import { unusedId } from '../cluster/fold/workloads.ts';
import { compareText } from '../cluster/node.ts';
import type { Copy, Motive } from '../cluster/replica.ts';
import type { Size } from '../cluster/size.ts';
import type { Workload } from '../cluster/workload.ts';
import type { Choice } from './choice/choose.ts';
import type { Draft } from './draft.ts';

/** A motive, and whether acting on it counts against the budgets. */
export type Purpose = Motive & { voluntary?: boolean };

/** Spreading objects is slow, so the two commands that make up most decisions list these fields themselves. */
function aboutCopy({ workload: { name, spec }, replica, node }: Copy, { reason }: Purpose) {
  const { revision, payload } = spec;
  return { reason, workload: name, replica: replica.id, index: replica.index, revision, payload, node: node.name };
}

const intent = ({ causes, voluntary }: Purpose) => ({ causes, voluntary: voluntary || undefined });

function primariesOf({ spec, copies }: Workload) {
  if (spec.primaries === 0) return undefined;
  const primaries = [...copies].filter((copy) => copy.role === 'primary' && copy.node.reachable);
  return primaries.map((copy) => copy.node.name).sort(compareText);
}

export interface Arrival extends Choice {
  /** It is to take the role, and holds the room for that. */
  heir: boolean;
}

export function startNew(
  draft: Draft,
  workload: Workload,
  arrival: Arrival,
  purpose: Purpose,
  place: { index: number; group: number; replacing?: Copy },
) {
  const id = unusedId(draft.cluster, `${workload.name}-${draft.nextSequence}`);
  draft.issue({
    type: 'start',
    data: {
      reason: purpose.reason,
      workload: workload.name,
      replica: id,
      index: place.index,
      revision: workload.spec.revision,
      payload: workload.spec.payload,
      node: arrival.node.name,
      mode: 'create',
      resources: workload.size.plain,
      group: place.group,
      primaries: primariesOf(workload),
    },
    causes: purpose.causes,
    voluntary: purpose.voluntary,
    why: arrival.why,
    replaces: place.replacing?.replica.id,
    heir: arrival.heir ? id : undefined,
  });
}

export function move(draft: Draft, { workload, replica, node }: Copy, arrival: Arrival, purpose: Purpose) {
  draft.issue({
    type: 'move',
    data: {
      reason: purpose.reason,
      workload: workload.name,
      replica: replica.id,
      index: replica.index,
      revision: workload.spec.revision,
      payload: workload.spec.payload,
      from: node.name,
      to: arrival.node.name,
      fromLost: node.outage !== undefined,
      overlap: workload.spec.overlap,
      resources: workload.size.plain,
    },
    causes: purpose.causes,
    voluntary: purpose.voluntary,
    why: arrival.why,
    heir: arrival.heir ? replica.id : undefined,
  });
}

export function restart(draft: Draft, copy: Copy, purpose: Purpose) {
  const { workload, hasData, behind, stale, size, group } = copy;
  const mode = !hasData ? 'create' : behind || stale ? 'resync' : 'restart';
  const data = {
    ...aboutCopy(copy, purpose),
    mode,
    resources: size.plain,
    group,
    primaries: primariesOf(workload),
  } as const;
  draft.issue({ type: 'start', data, ...intent(purpose) });
}

export function update(draft: Draft, copy: Copy, size: Size, group: number, purpose: Purpose) {
  draft.issue({
    type: 'update',
    data: { ...aboutCopy(copy, purpose), resources: size.plain, group },
    ...intent(purpose),
  });
}

export function retire(draft: Draft, copy: Copy, purpose: Purpose) {
  draft.issue({ type: 'retire', data: aboutCopy(copy, purpose), ...intent(purpose) });
}

export function unretire(draft: Draft, copy: Copy, purpose: Purpose) {
  draft.issue({ type: 'unretire', data: aboutCopy(copy, purpose), ...intent(purpose) });
}

export function stop(draft: Draft, copy: Copy, purpose: Purpose) {
  draft.issue({
    type: 'stop',
    data: { ...aboutCopy(copy, purpose), deleteData: copy.workload.spec.stateful },
    ...intent(purpose),
  });
}

export function promote(draft: Draft, copy: Copy, purpose: Purpose) {
  const { epoch, primarySize } = copy.workload;
  const data = { ...aboutCopy(copy, purpose), epoch: epoch + 1, primaryResources: primarySize.plain };
  draft.issue({ type: 'promote', data, ...intent(purpose) });
}

/** With an `heir` it is the first half of a hand-over; the `roles` stage does the second. */
export function demote(draft: Draft, copy: Copy, purpose: Purpose, heir?: Copy) {
  draft.issue({ type: 'demote', data: aboutCopy(copy, purpose), ...intent(purpose), heir: heir?.replica.id });
}
