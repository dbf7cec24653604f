// The promises, checked at each command of seeded random histories, from the state just before it.
import { describe, expect, test } from 'vitest';
import { Cluster } from '../../src/cluster/cluster.ts';
import { conclude, evolve, nextHead } from '../../src/cluster/evolve.ts';
import { evolveStep } from '../../src/cluster/fold/steps.ts';
import { isCommand } from '../../src/contract/entries.ts';
import { passes } from '../../src/contract/rules.ts';
import { randomHistory, seeds } from '../support/histories.ts';
import { play } from '../support/play.ts';

/** Added up from the copies, not read from the node's running totals. */
function overfills({ policy }, node, wanted) {
  const taken = ({ size, resizing, role, workload }, name) =>
    Math.max(size.plain[name] ?? 0, resizing?.plain[name] ?? 0) +
    (role === 'standby' ? 0 : (workload.spec.primaryResources[name] ?? 0));
  return Object.entries(wanted).some(([name, amount]) => {
    const used = [...node.copies].reduce((sum, copy) => sum + taken(copy, name), 0);
    return amount > 0 && used + amount > (node.facts.capacity[name] ?? 0) * (policy.overcommit[name] ?? 1) + 1e-9;
  });
}

function* faults(cluster, { type, data }) {
  const node = cluster.nodes.get(data.node ?? data.to);
  if (cluster.policy.frozen) yield 'the cluster is frozen';
  if (type === 'provision' || type === 'fence') return;
  const { spec, copies, deployed, ended, epoch } = cluster.workload(data.workload);
  const copy = [...copies].find((one) => one.replica.id === data.replica && one.node.name === (data.node ?? data.from));
  const others = [...copies].filter((one) => one !== copy);
  const leavesTooFew =
    deployed && spec.replicas !== 'all' && others.filter((one) => one.serving).length < spec.replicas - ended;
  const command = copy?.replica.command;
  if (node.outage || node.fence) yield 'its node cannot be reached';
  if (command && !command.stalled && type !== 'unretire') yield 'the replica has a command';
  if (type === 'move' || (type === 'start' && !copy)) {
    if (node.cordoned) yield 'its node is cordoned';
    if (overfills(cluster, node, data.resources)) yield 'overfills';
    const breaks = (rule) =>
      !rule.for &&
      ((rule.match && !passes(node.labels, rule.match)) || (rule.avoid && passes(node.labels, rule.avoid)));
    if (spec.require.some(breaks)) yield 'breaks a required rule';
  }
  if (['move', 'retire', 'stop'].includes(type) && copy.role !== 'standby') yield 'takes away a primary';
  if (type === 'retire' && copy.state !== 'retiring' && leavesTooFew) yield 'retires too early';
  if (type === 'stop' && spec.stateful && deployed && copy.hasData && !['retired', 'stopping'].includes(copy.state)) {
    if (!['stale', 'replica-failed'].includes(data.reason) || leavesTooFew) yield 'drops data';
  }
  if (type === 'stop' && copy.serving && leavesTooFew) {
    if (data.reason !== 'preempted' && !node.drain?.force && !spec.require.some((rule) => rule.evict))
      yield 'stops too early';
  }
  if (type !== 'promote') return;
  if (others.filter((one) => one.role !== 'standby').length >= spec.primaries) yield 'too many primaries';
  if (copy.behind || copy.state !== 'ready' || data.epoch <= epoch) yield 'promotes an unfit copy, or in an old epoch';
  if (copy.role === 'standby' && overfills(cluster, node, spec.primaryResources)) yield 'overfills';
}

describe.each(seeds(40))('history %i', (seed) => {
  test('keeps the promises at every command, and comes to rest', () => {
    const { events, executor } = randomHistory(seed);
    const { ledger, commands } = play(events, executor);
    const cluster = new Cluster('default');
    const found = [];
    for (const sealed of ledger) {
      if (sealed.entry.kind !== 'decision') {
        evolve(cluster, sealed);
        continue;
      }
      const head = nextHead(cluster, sealed.entry.time);
      for (const step of sealed.entry.steps) {
        if (isCommand(step))
          found.push(
            ...[...faults(cluster, step)].map(
              (fault) => `${head.position} ${step.type} ${step.data.workload}: ${fault}`,
            ),
          );
        evolveStep(cluster, step, head);
      }
      conclude(cluster, head, sealed.hash);
    }
    expect(found).toEqual([]);
    expect(commands.length).toBeGreaterThan(0);
    expect(commands.length).toBeLessThan(2000);
  });
});
