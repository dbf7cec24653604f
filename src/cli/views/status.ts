import type { Problem, Status } from '../../contract/api/status.ts';
import { formatQuantity, type Resources } from '../../contract/quantity.ts';
import { counted, table } from '../text.ts';
import { describeImbalance, describeProgress } from './imbalance.ts';

const PLACES_SHOWN = 8;

const more = (count: number | undefined, what: string) => (count ? [`... and ${count} more ${what} (--all)`] : []);

function* describeProblems({ problems, omitted, totals }: Status) {
  yield totals.problems === 0 ? 'No problems.' : `${counted(totals.problems, 'problem')}:`;
  for (const [i, { kind, message, since, remedies }] of problems.entries()) {
    yield '';
    yield `! ${message}${since ? ` (since ${since.replace(/\.\d+/, '')})` : ''}`;
    yield* table(
      [],
      remedies.map(({ run, when }) => [`    ${run}`, `# ${when}`]),
    );
    const next: Problem | undefined = problems[i + 1];
    if (next?.kind !== kind) yield* more(omitted.problems[kind], `of the kind ${kind}`);
  }
}

function withUsage<Row extends { capacity: Resources; used: Resources }>(
  heading: string[],
  rows: Row[],
  cells: (row: Row) => (string | number)[],
): string[] {
  const names = [...new Set(rows.flatMap(({ capacity, used }) => Object.keys({ ...capacity, ...used })))].sort();
  function usage({ capacity, used }: Row, name: string) {
    const [part = 0, whole = 0] = [used, capacity].map((amounts) => (Object.hasOwn(amounts, name) ? amounts[name] : 0));
    return part + whole === 0 ? '-' : `${formatQuantity(name, part)}/${formatQuantity(name, whole)}`;
  }
  return table(
    [...heading, ...names.map((name) => name.toUpperCase())],
    rows.map((row) => [...cells(row), ...names.map((name) => usage(row, name))]),
  );
}

function places({ placements }: Status['workloads'][number], most: number): string {
  const shown = placements.slice(0, most).map(({ node, role, state, down }) => {
    const marks = [role !== 'standby' && role, down ? 'down' : state !== 'ready' && state].filter(Boolean);
    return marks.length > 0 ? `${node} (${marks.join(', ')})` : node;
  });
  return [...shown, ...(placements.length > most ? [`and ${placements.length - most} more`] : [])].join(', ');
}

export function* describeStatus(status: Status, all: boolean) {
  const { cluster, position, time, totals, zones, nodes, workloads, omitted } = status;
  if (position === 0) {
    yield 'No events yet. Begin with `allot publish FILE` or `allot send --help`.';
    return;
  }
  const sizes = [
    counted(totals.nodes, 'node'),
    counted(totals.workloads, 'workload'),
    counted(totals.replicas, 'replica'),
    counted(totals.openCommands, 'open command'),
  ];
  yield `Cluster ${cluster} at position ${position} (${time}): ${sizes.join(', ')}.`;
  yield* describeProblems(status);
  if (nodes.length > 0) {
    yield '';
    yield describeImbalance(status.imbalance);
    if (status.rebalance) yield describeProgress(status.rebalance);
    yield '';
    yield* withUsage(['ZONE', 'STATE', 'NODES', 'DOWN'], zones, (one) => [
      one.zone,
      one.lost ? 'lost' : 'up',
      one.nodes,
      one.down,
    ]);
    yield '';
    yield* withUsage(['NODE', 'ZONE', 'STATE', 'REPLICAS'], nodes, (one) => [
      one.node,
      one.zone,
      one.state,
      one.replicas,
    ]);
    yield* more(omitted.nodes, 'nodes');
  }
  if (workloads.length > 0) yield '';
  yield* describeWorkloads(status, all);
}

/** The short form, with which a simulation ends. */
export function* describeOutcome(status: Status) {
  yield* describeWorkloads(status, false);
  yield '';
  yield* describeProblems(status);
}

function* describeWorkloads({ workloads, omitted }: Status, all: boolean) {
  if (workloads.length === 0) return;
  const rows = workloads.map((one) => [
    one.workload,
    `${one.ready}/${one.replicas}`,
    places(one, all ? Number.POSITIVE_INFINITY : PLACES_SHOWN),
  ]);
  yield* table(['WORKLOAD', 'READY', 'NODES'], rows);
  yield* more(omitted.workloads, 'workloads');
}
