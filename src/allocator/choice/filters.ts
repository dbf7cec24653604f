// Why a node cannot take a replica. The order is the contract's: a node is counted under its first cause.
import type { Node } from '../../cluster/node.ts';
import { at } from '../../cluster/size.ts';
import type { Workload } from '../../cluster/workload.ts';
import { formatQuantity, fromGrains } from '../../contract/quantity.ts';
import type { Request } from './request.ts';
import { breached } from './room.ts';

export interface Filter {
  /** The cause of a refusal. */
  refuses(node: Node, request: Request): string | undefined;
  /** Its figures. */
  detail(node: Node, request: Request): string;
  /** Set if other workloads' replicas could lift it by leaving the node. */
  yields?: boolean;
}

function amount({ cluster }: Request, resource: number, grains: number) {
  const name = cluster.resources.all[resource] ?? '';
  return formatQuantity(name, fromGrains(name, Math.max(0, grains)));
}

const down: Filter = {
  refuses: (node) => (node.reachable ? undefined : 'down'),
  detail: ({ outage }) => (outage ? `down since ${new Date(outage.since).toISOString()}` : 'is being fenced'),
};

const cordoned: Filter = {
  refuses: (node) => (node.cordoned ? 'cordoned' : undefined),
  detail: ({ drain }) => (drain ? 'is draining' : 'takes nothing new'),
};

function ruleFilter(yields: boolean): Filter {
  return {
    yields,
    refuses: (node, request) => (request.brokenRule(node, yields) ? 'rule' : undefined),
    detail(node, request) {
      const rule = request.brokenRule(node, yields);
      return rule ? `${JSON.stringify(rule.spec)}: ${rule.detail(node, request.situationFor(rule))}` : '';
    },
  };
}

/** Another workload's hard `apart` binds this one as well. */
const keptAway: Filter = {
  yields: true,
  refuses: (node, request) => (request.guardAt(node) ? 'rule' : undefined),
  detail: (node, request) => `${request.guardAt(node)?.name} must be apart from it`,
};

const unfit: Filter = {
  refuses: (node, { role, workload }) =>
    role === 'rules' && (workload.scores?.get(node) ?? 0) < 0 ? 'rule' : undefined,
  detail: (node, { workload }) => `has the promotion score ${workload.scores?.get(node)}`,
};

const sharesNode: Filter = {
  refuses(node, { subject, situation, replacing }) {
    const holdsIt = replacing?.replica.copies.some((copy) => copy.node === node);
    return holdsIt || subject.rules.perNode?.holds(node, situation) === false ? 'shares-node' : undefined;
  },
  detail(node, { workload }) {
    const ids = [...workload.copies].filter((copy) => copy.node === node).map((copy) => copy.replica.id);
    return `holds ${ids.join(', ') || 'room for one'}`;
  },
};

/** Two owners never meet on a node if either of their workloads is exclusive. */
export const excludes = ({ spec }: Workload, other: Workload) =>
  other.spec.owner !== spec.owner && (spec.exclusive || other.spec.exclusive);

function rivals(node: Node, { workload }: Request): Workload[] {
  if (!workload.spec.exclusive && node.exclusives === 0) return [];
  return [...node.copies, ...node.holds].map((held) => held.workload).filter((other) => excludes(workload, other));
}

const exclusivity: Filter = {
  refuses: (node, request) => (rivals(node, request).length > 0 ? 'exclusivity' : undefined),
  detail: (node, request) =>
    `is used by ${[...new Set(rivals(node, request).map(({ spec }) => spec.owner))].sort().join(', ')}`,
};

const failures: Filter = {
  refuses: (node, { shunned }) => (shunned?.has(node.name) ? 'failures' : undefined),
  detail: (node, { shunned }) =>
    `failed there lately; is tried again at ${new Date(shunned?.get(node.name) ?? 0).toISOString()}`,
};

const belowRealLimits: Filter = {
  refuses: (node, { context, workload }) =>
    context.belowLimits(node, workload.size.grains) < 0 ? undefined : 'below-real-limits',
  detail(node, request) {
    const { context, workload } = request;
    const resource = context.belowLimits(node, workload.size.grains);
    const real = amount(request, resource, at(workload.size.grains, resource) - at(node.overhead, resource));
    return `leaves ${real} ${context.cluster.resources.all[resource]} after overhead, under ${amount(request, resource, at(context.minimum, resource))}`;
  },
};

const spare: Filter = {
  refuses: (node, { context, failure }) => (!failure && context.index.spares.has(node) ? 'spare' : undefined),
  detail: () => 'is kept for replacing failures',
};

/** The first by name of the resources that it lacks. */
function firstLacking(node: Node, { cluster, grains }: Request): string | undefined {
  let first: string | undefined;
  for (let resource = 0; resource < grains.length; resource++) {
    const wanted = at(grains, resource);
    const name = cluster.resources.all[resource] ?? '';
    if (wanted > 0 && wanted > node.free(resource) && (first === undefined || name < first)) first = name;
  }
  return first;
}

const resources: Filter = {
  yields: true,
  refuses: firstLacking,
  detail(node, request) {
    const resource = request.cluster.resources.all.indexOf(firstLacking(node, request) ?? '');
    return `needs ${amount(request, resource, at(request.grains, resource))}, ${amount(request, resource, node.free(resource))} free`;
  },
};

const failoverReserve: Filter = {
  yields: true,
  refuses(node, request) {
    if (!request.cluster.policy.failoverReserve) return undefined;
    return breached(node, request.grains, request.reserveOn(node)) >= 0 || request.overtaxed(node)
      ? 'failover-reserve'
      : undefined;
  },
  detail(node, request) {
    const reserve = request.reserveOn(node);
    const resource = breached(node, request.grains, reserve);
    if (resource < 0) return `${request.overtaxed(node)?.name} could not take over from it`;
    const [kept, left] = [at(reserve, resource), node.free(resource) - at(request.grains, resource)];
    return `must keep ${amount(request, resource, kept)} ${request.cluster.resources.all[resource]}, would have ${amount(request, resource, left)}`;
  },
};

export const ceiling: Filter = {
  yields: true,
  refuses: (node, request) => (request.exceedsCeiling(node.zone) ? 'ceiling' : undefined),
  detail({ zone }, request) {
    const percent = (share: number) => `${Number((100 * share).toFixed(1))}%`;
    return `would fill zone ${zone.name} to ${percent(request.zoneFill(zone))}, above ${percent(request.cluster.policy.ceiling)}`;
  },
};

/** Those that only ask for room on the node. */
export const ROOM_FILTERS = [resources, failoverReserve];

export const FILTERS: Filter[] = [
  down,
  cordoned,
  ruleFilter(false),
  ruleFilter(true),
  keptAway,
  unfit,
  sharesNode,
  exclusivity,
  failures,
  belowRealLimits,
  spare,
  resources,
  failoverReserve,
  ceiling,
];
