import type { Command } from 'commander';
import type { Status } from '../../contract/api/status.ts';
import { ALL, wholeNumber } from '../options.ts';
import { ask, type ReadingOptions, withReadingOptions } from '../reading.ts';
import { show } from '../text.ts';
import { describeStatus } from '../views/status.ts';

/** Remedies leave the default cluster unnamed, and in this shell they would then go to another. */
function pinRemedies({ problems }: Status) {
  for (const remedy of problems.flatMap(({ remedies }) => remedies))
    remedy.run = remedy.run.replace(/^allot \S+/, '$& --cluster=default');
}

export function declare(command: Command) {
  withReadingOptions(command)
    .option(
      '--limit <count>',
      'the most nodes, workloads and problems of a kind to list (default: 20)',
      wholeNumber(1, ALL),
    )
    .option('--all', 'list everything')
    .option('--check', 'exit 1 if there is any problem')
    .action(async (options: ReadingOptions & { limit?: number; all?: boolean; check?: boolean }) => {
      const limit = options.all ? ALL : options.limit;
      const status = await ask(options, { path: 'status', query: { limit } }, async (cluster) => {
        const [{ statusOf, timeOf }, { parseMoment }] = await Promise.all([
          import('../../audit/status/status.ts'),
          import('../../contract/moment.ts'),
        ]);
        const now = options.at === undefined ? undefined : timeOf(parseMoment(options.at));
        return statusOf(cluster, { limit, now });
      });
      if (status.cluster === 'default' && (process.env.ALLOT_CLUSTER || 'default') !== 'default') pinRemedies(status);
      if (options.check && status.totals.problems > 0) process.exitCode = 1;
      await show(status, options, () => describeStatus(status, options.all ?? false));
    });
}
