import { type Command, Option } from 'commander';
import { HISTORY_LIMIT, type History, type HistoryRequest } from '../../audit/history/history.ts';
import { KINDS } from '../../audit/history/subject.ts';
import { clusterPath } from '../../client/connection.ts';
import { wholeNumber } from '../options.ts';
import { connect, type ReadingOptions, withReadingOptions } from '../reading.ts';
import { show, table } from '../text.ts';

type Options = ReadingOptions & Omit<HistoryRequest, 'name'>;

function* describe({ cluster, subject, position, items, causes, before }: History, asked: Options): Generator<string> {
  yield `${subject ? `${subject.kind} ${subject.name} in cluster` : 'cluster'} ${cluster}, up to position ${position}`;
  const rows = [...causes, ...items]
    .sort((a, b) => a.position - b.position)
    .flatMap(({ position, time, summary, details }) => [
      [position, time, summary],
      ...details.map((detail) => [undefined, '', `  ${detail}`]),
    ]);
  const nothing = asked.before ? `Nothing came before position ${asked.before}.` : 'Nothing has happened to it.';
  yield* ['', ...(rows.length > 0 ? table(['POSITION', 'TIME', 'WHAT'], rows) : [nothing])];
  if (before !== undefined) yield* ['', `For what came earlier: --before ${before}`];
}

export function declare(command: Command): void {
  withReadingOptions(command)
    .argument('[name]', 'a workload, a node, or a replica by its id or as WORKLOAD/INDEX; without one, the cluster')
    .addOption(new Option('--kind <kind>', 'what the name is of, if that is ambiguous').choices(KINDS))
    .option(
      '--limit <count>',
      'how many of the newest lines to tell',
      wholeNumber(1, HISTORY_LIMIT.most),
      HISTORY_LIMIT.usual,
    )
    .option('--before <position>', 'only what came before this position', wholeNumber(1, Number.MAX_SAFE_INTEGER))
    .action(async (name: string | undefined, options: Options) => {
      const { from, cluster, at, kind, before, limit } = options;
      const request = { name, kind, before, limit };
      const history = await (from === undefined
        ? connect().json<History>(clusterPath(cluster || 'default', 'history'), { query: { ...request, at } })
        : (await import('../history-offline.ts')).historyFrom(from, options, request));
      await show(history, options, () => describe(history, options));
    });
}
