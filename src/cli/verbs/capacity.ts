import { type Command, InvalidArgumentError } from 'commander';
import { type Capacity, capacityQuestion, type Loss, MOST_WORKLOADS, shape } from '../../contract/api/capacity.ts';
import { InputError } from '../../contract/errors.ts';
import { check } from '../../contract/fields.ts';
import { formatResources } from '../../contract/quantity.ts';
import { readChecked } from '../documents/documents.ts';
import { wholeNumber } from '../options.ts';
import { ask, type ReadingOptions, withReadingOptions } from '../reading.ts';
import { counted, show, table } from '../text.ts';

const LISTED = 20;

interface Options extends ReadingOptions {
  limit?: number;
  shrinkTo?: string;
  without?: Record<string, string>[];
  placements?: boolean;
}

function lost(given: string, earlier: Record<string, string>[] = []) {
  const [, kind, name] = /^(node|zone)=(.+)$/s.exec(given) ?? [];
  if (!kind || !name) throw new InvalidArgumentError('It must be node=NAME or zone=NAME.');
  return [...earlier, { [kind]: name }];
}

const readShape = (path: string | undefined) => (path === undefined ? undefined : readChecked(path, shape));

const rest = (count: number, what: string) =>
  count > LISTED ? [`... and ${count - LISTED} more ${what} (--json)`] : [];

function* describeLoss({ nodes, survives, harmed }: Loss) {
  yield `The cluster ${survives ? 'survives' : 'does not survive'} the loss of ${counted(nodes.length, 'node')}.`;
  if (survives) return;
  const rows = harmed.map((one) => [
    one.workload,
    one.replicas,
    one.primaries,
    one.dataLost ? 'data lost' : one.reason,
  ]);
  yield* table(['WORKLOAD', 'REPLICAS LOST', 'PRIMARIES LOST', 'WHY'], rows.slice(0, LISTED));
  yield* rest(harmed.length, 'workloads');
}

const ENDINGS = {
  limit: 'Counting stopped at the limit.',
  held: 'The next is held back while a zone is lost.',
  dependency: 'It must start after a workload that is not ready.',
};

function* describe({
  fits,
  tiers,
  stoppedBy,
  refusals,
  nodes,
  placements,
  loss,
}: Capacity): Generator<string, void, undefined> {
  if (loss) yield* describeLoss(loss);
  if (!stoppedBy) return;
  yield `${counted(fits, 'more workload fits', 'more workloads fit')}.`;
  if (tiers.length > 0) {
    const rows = tiers.map((tier) => [
      tier.count,
      formatResources(tier.resources),
      formatResources(tier.primaryResources),
    ]);
    yield* ['', ...table(['COUNT', 'EACH REPLICA', 'EACH PRIMARY, BESIDES'], rows)];
  }
  if (placements?.length)
    yield* [
      '',
      ...table(
        ['', 'NODES'],
        placements.map((places, i) => [i + 1, places.join(', ')]),
      ),
    ];
  yield '';
  if (stoppedBy !== 'no-room') return yield ENDINGS[stoppedBy];
  const causes = Object.entries(refusals).map(([cause, count]) => `${cause} ${count}`);
  yield `No room for the next on ${counted(nodes.length, 'node')}${causes.length > 0 ? `: ${causes.join(', ')}` : '.'}`;
  if (nodes.length === 0) return;
  yield* table(
    ['NODE', 'CAUSE'],
    nodes.slice(0, LISTED).map(({ node, cause }) => [node, cause]),
  );
  yield* rest(nodes.length, 'nodes');
}

export function declare(command: Command) {
  withReadingOptions(command)
    .argument('[shape]', 'a JSON or YAML file that holds a workload; optional with --without')
    .option('--limit <count>', 'stop at this many, all tiers together', wholeNumber(1, MOST_WORKLOADS))
    .option('--shrink-to <shape>', 'then shrink the limiting resource as far as this shape, and go on')
    .option(
      '--without <node=NAME|zone=NAME>',
      'first lose it; exit 1 if the cluster does not survive (repeatable)',
      lost,
    )
    .option('--placements', 'list the nodes of each workload that fits')
    .action(async (path: string | undefined, options: Options) => {
      const { limit, without, placements } = options;
      const body = {
        shape: await readShape(path),
        shrinkTo: await readShape(options.shrinkTo),
        limit,
        without,
        placements,
      };
      const question = check(capacityQuestion, body);
      if (!question.ok) throw new InputError(question.message);
      const answer = await ask(options, { path: 'capacity', body }, async (cluster) => {
        const { capacityOf } = await import('../../simulator/capacity.ts');
        return capacityOf(cluster, question.value);
      });
      if (answer.loss && !answer.loss.survives) process.exitCode = 1;
      await show(answer, options, describe);
    });
}
