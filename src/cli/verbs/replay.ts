import type { Command } from 'commander';
import { positions } from '../../audit/findings.ts';
import { entriesIn } from '../../audit/lines.ts';
import type { PlacementDifference, Sample } from '../../audit/replay/outcome.ts';
import { replay } from '../../audit/replay/replay.ts';
import type { ClusterReplay } from '../../audit/replay/rerun.ts';
import { formatDuration } from '../../contract/duration.ts';
import type { Sealed } from '../../contract/entries.ts';
import { parseMoment } from '../../contract/moment.ts';
import { policyChange } from '../../contract/policy.ts';
import { describeCommand } from '../../contract/sentences.ts';
import { readChecked } from '../documents/documents.ts';
import { oneFile } from '../ledger-files.ts';
import { withLiveSystem } from '../live-system.ts';
import { entriesFrom } from '../offline.ts';
import { wholeNumber } from '../options.ts';
import { withProgress } from '../progress.ts';
import { type ReadingOptions, withReadingOptions } from '../reading.ts';
import { type Cell, counted, show, table } from '../text.ts';

interface Options extends ReadingOptions {
  policy?: string;
  since?: string;
  limit: number;
}

function* section<T>(title: string, { count, first }: Sample<T>, heading: string[], row: (one: T) => Cell[]) {
  if (count === 0) return;
  yield* ['', title, ...table(heading, first.map(row))];
  if (count > first.length) yield `and ${count - first.length} more; --limit shows them`;
}

const places = (list: PlacementDifference['recorded']) =>
  list.map(({ node, primary }) => (primary ? `${node} (primary)` : node)).join(', ') || '-';

function* describe(outcome: ClusterReplay): Generator<string> {
  const { cluster, from, to, same, commands, missingMs, differences, rejected, placements, assumed, skipped } = outcome;
  const total = (side: 'recorded' | 'replayed') => commands.reduce((sum, row) => sum + row[side], 0);
  const span = to > from ? positions(from + 1, to) : `nothing after position ${to}`;
  if (same) {
    yield `${cluster}, ${span}: nothing would have differed. The same ${counted(total('recorded'), 'command')}.`;
    return;
  }
  yield `${cluster}, ${span}: ${counted(total('replayed'), 'command')} in place of ${total('recorded')}.`;
  const [before, after] = [formatDuration(missingMs.recorded), formatDuration(missingMs.replayed)];
  if (before !== after) yield `Replicas would have waited for ${after} in all, in place of ${before}.`;
  const changed = commands.filter(({ recorded, replayed }) => recorded !== replayed);
  const totals = { count: changed.length, first: changed };
  yield* section('Totals that differ:', totals, ['COMMAND', 'REASON', 'RECORDED', 'REPLAYED'], (row) => [
    row.type,
    row.reason,
    row.recorded,
    row.replayed,
  ]);
  yield* section(
    'Commands: - only recorded, + only replayed',
    differences,
    ['', 'POSITION', 'TIME', 'COMMAND'],
    (one) => [one.only === 'recorded' ? '-' : '+', one.position, one.time, describeCommand(one)],
  );
  yield* section('Events that would have been rejected:', rejected, ['POSITION', 'EVENT', 'WHY'], (one) => [
    one.position,
    one.type,
    one.message,
  ]);
  yield* section('Where replicas would be at the end:', placements, ['WORKLOAD', 'ON', 'IN PLACE OF'], (one) => [
    one.workload,
    places(one.replayed),
    places(one.recorded),
  ]);
  const notes = [
    placements.count === 0 && 'Every replica would have ended on the same node.',
    assumed > 0 && `Assumed to succeed, for lack of a recorded answer: ${counted(assumed, 'command')}.`,
    skipped > 0 && `Not tried again, since the ledger lacks their data: ${counted(skipped, 'rejected event')}.`,
  ].filter((note) => note !== false);
  if (notes.length > 0) yield* ['', ...notes];
}

export function declare(command: Command): void {
  withReadingOptions(command, 'only this cluster')
    .argument('[file]', 'the same as --from')
    .option('--policy <file>', "policy fields, as JSON or YAML; without it, the recorded policy and today's allocator")
    .option('--since <position|time>', 'take the history up to here as it was')
    .option('--limit <count>', 'how many differences of each kind to list', wholeNumber(1, 1_000_000), 20)
    .action(async (file: string | undefined, options: Options) => {
      const since = options.since === undefined ? undefined : parseMoment(options.since, 'since');
      const until = options.at === undefined ? undefined : parseMoment(options.at);
      const policy = options.policy === undefined ? {} : await readChecked(options.policy, policyChange);
      const terms = { cluster: options.cluster || undefined, policy, since, until, limit: options.limit };
      const run = (ledger: AsyncIterable<Sealed[]>) => replay(withProgress('replaying', ledger), terms);
      const path = oneFile(file, options.from);
      const outcomes = await (path === undefined
        ? withLiveSystem('replay', (system) => run(entriesIn(system.lines())))
        : run(entriesFrom(path, terms.cluster)));
      await show(outcomes, options, (all) => all.flatMap((one, i) => [...(i > 0 ? [''] : []), ...describe(one)]));
    });
}
