// What a request's answer depends on, beyond the workload's own state.
import type { Node } from '../../cluster/node.ts';
import type { Request } from '../choice/request.ts';
import type { Wish } from './shelves.ts';

/** Whether a change to one node could change its answer, so far `none` or `some` node, through another node. */
function isFarReaching({ rules, guards, terms }: Request, found: 'none' | 'some'): boolean {
  const [rule, ...more] = rules.live.filter(({ spec }) => 'spread' in spec);
  if (!rule) return guards.some((guard) => guard.rule?.per !== 'node');
  // A lone `spread` never refuses a node of an empty domain. So if no node will do, no empty domain is eligible, and
  // the rule has nothing to do with other nodes until one of them will.
  const isLone = !rule.spec.for && more.length + guards.length === 0;
  return found === 'some' || !isLone || Boolean(terms.optional || terms.node || terms.accepts);
}

/** The domains to which a required rule confines it, if one does. Whatever changes those wakes the workload. */
function domainsFor(request: Request): Wish['within'][] {
  for (const rule of request.rules.live) {
    const domains = rule.only?.(request.situationFor(rule));
    if (domains) return domains.map((domain) => [rule.per ?? 'node', domain]);
  }
  return [undefined];
}

function watchStandbys({ subject, workload, context, role }: Request) {
  if (role && subject.reserves) for (const { node } of workload.copies) context.watches.node(subject, node);
}

/** The same question, asked of the state as it is by then. */
export function askedAgain(request: Request): Request {
  request.view.refresh();
  return request.with({});
}

/** Watches the zones that are over the ceiling. Gives the wanted ones among the others, where only room is lacking. */
function awaitCeiling(request: Request, wanted: (string | undefined)[]): string[] {
  const under = [...request.cluster.zones.values()]
    .filter((zone) => !request.exceedsCeiling(zone))
    .map(({ name }) => name);
  request.context.watches.ceiling(request, under);
  return under.filter((name) => wanted.includes(name) || wanted.includes(undefined));
}

/** No node would do. Wakes the workload when one might; if zones are `wanted`, one of those. */
export function awaitPlace(request: Request, wanted: (string | undefined)[] = [undefined]) {
  const { subject, context, rules, grains, terms, failure } = request;
  if (isFarReaching(request, 'none')) return context.watches.anything(subject, terms.optional);
  watchStandbys(request);
  const zones = request.capped ? awaitCeiling(request, wanted) : wanted;
  // A zone that is under the ceiling now may go over and come back before it is looked at again.
  const suits = (node: Node) => askedAgain(request).with({ ignoresCeiling: true }).admits(node);
  if (terms.node) return context.watches.node(subject, terms.node);
  const settled = terms.optional && !failure;
  for (const within of domainsFor(request))
    for (const zone of zones) context.watches.opening(subject, { rules, grains, zone, within, settled, suits });
}

/** This node would do. Wakes the workload when it no longer would. */
export function relyOn(request: Request, node: Node) {
  const { subject, context } = request;
  if (isFarReaching(request, 'some') || request.capped) return context.watches.anything(subject);
  watchStandbys(request);
  context.watches.node(subject, node, () => context.cluster.has(node) && askedAgain(request).admits(node));
}
