import type { Command } from 'commander';
import type { Question } from '../../audit/explain/explain.ts';
import type { Explanation, Options } from '../../contract/api/explanation.ts';
import { describeRefusals } from '../../contract/sentences.ts';
import { ALL, wholeNumber } from '../options.ts';
import { ask, type ReadingOptions, withReadingOptions } from '../reading.ts';
import { counted, show, table } from '../text.ts';

const more = (count: number) => (count > 0 ? [`... and ${count} more (--all)`] : []);

function* describeOptions({ question, nodes, fit, causes, candidates, refusals, nearest }: Options, lead = 'For') {
  yield '';
  yield `${lead} ${question}, ${counted(nodes, 'node')}: ${[fit > 0 && `${fit} fit`, describeRefusals(causes)].filter(Boolean).join(', ') || 'none fits'}`;
  if (candidates.length > 0) {
    const rows = candidates.map(({ node, zone, spread = {}, gaveUp, score, fill, behindOn }, i) => [
      i + 1,
      node,
      zone,
      Object.entries(spread)
        .map(([label, count]) => `${label} ${count}`)
        .join(', ') || '-',
      gaveUp?.map((rule) => `prefer[${rule}]`).join(', ') ?? '-',
      `${score ?? '-'}`,
      `${Math.round(100 * fill)}%`,
      behindOn ?? '(best)',
    ]);
    yield* [
      '',
      ...table(['RANK', 'NODE', 'ZONE', 'COPIES THERE', 'GIVES UP', 'SCORE', 'FILL', 'BEHIND ON'], rows),
      ...more(fit - rows.length),
    ];
  }
  if (refusals.length > 0) {
    const rows = refusals.map(({ node, cause, detail }) => [node, cause, detail]);
    yield* ['', ...table(['NODE', 'CAUSE', 'DETAIL'], rows), ...more(nodes - fit - rows.length)];
  }
  if (nearest.length > 0) yield* ['', ...nearest.map((change, i) => `${i === 0 ? 'Nearest:' : '     or:'} ${change}.`)];
}

type Answer = Explanation & { optionsThen?: Options };

function* describe({ verdict, workload, replica, replicas, omittedReplicas, options, optionsThen }: Answer) {
  yield* verdict;
  if (replicas.length > Number(replica !== undefined)) {
    const rows = replicas.map((one) => [
      `${workload}/${one.index}`,
      one.replica,
      one.node,
      one.role === 'standby' ? one.state : `${one.state}, ${one.role}`,
      `${one.placed.reason} at ${one.placed.position}`,
      one.outlook,
    ]);
    yield* ['', ...table(['REPLICA', 'ID', 'NODE', 'STATE', 'PLACED', 'OUTLOOK'], rows), ...more(omittedReplicas)];
  }
  if (optionsThen) yield* describeOptions(optionsThen, 'At the step that placed it, for');
  else if (options) yield* describeOptions(options);
}

const inquire = (options: ReadingOptions, question: Question) =>
  ask(options, { path: 'explain', query: { ...question } }, async (cluster) => {
    const [{ Allocator }, { explain }] = await Promise.all([
      import('../../allocator/allocator.ts'),
      import('../../audit/explain/explain.ts'),
    ]);
    return explain(new Allocator(cluster), question);
  });

/** Goes back to the very step that put a replica where it is. A replica that moved was there to be asked about. */
async function optionsWhenPlaced(
  options: ReadingOptions,
  { workload, replica, replicas }: Explanation,
  limit?: number,
) {
  const placed = replica === undefined ? undefined : replicas.at(-1)?.placed;
  if (!placed?.sequence || options.at === undefined || options.from === '-') return undefined;
  const then = { ...options, at: String(placed.position - 1) };
  const asked = (name: string) => inquire(then, { name, limit, before: placed.sequence });
  const all = await inquire(then, { name: workload, limit: ALL, before: placed.sequence });
  return (await asked(all.replicas.find((one) => one.replica === replica)?.replica ?? workload)).options;
}

export function declare(command: Command) {
  withReadingOptions(command)
    .argument('<name>', "a workload, a replica's id, or a workload and an index as in web/0")
    .option('--limit <count>', 'the most replicas, candidates and refusals to list (default: 10)', wholeNumber(1, ALL))
    .option('--all', 'list every replica and node')
    .action(async (name: string, options: ReadingOptions & { limit?: number; all?: boolean }) => {
      const limit = options.all ? ALL : options.limit;
      const answer = await inquire(options, { name, limit });
      await show({ ...answer, optionsThen: await optionsWhenPlaced(options, answer, limit) }, options, describe);
    });
}
