import type { Command } from 'commander';
import { execute, type News } from '../../client/executor.ts';
import { commandQuery } from '../../contract/api/commands.ts';
import type { CommandType } from '../../contract/commands.ts';
import { duration, millis } from '../../contract/duration.ts';
import type { CommandMessage } from '../../contract/outgoing.ts';
import { describeCommand } from '../../contract/sentences.ts';
import { withDesk } from '../desk.ts';
import { parsedBy, wholeNumber } from '../options.ts';
import { programRunner, TRY_AGAIN } from '../program.ts';
import { clusterOption } from '../reading.ts';
import { counted, note } from '../text.ts';

interface Options {
  cluster?: string;
  node?: string;
  type?: CommandType[];
  parallel: number;
  idle?: number;
  quiet?: boolean;
}

const HELP = `
The program gets the command as JSON on standard input, and in ALLOT_COMMAND, ALLOT_NODE,
ALLOT_REPLICA and so on. It must be safe to run twice. Its exit status is the answer:
  0      done
  ${TRY_AGAIN}     not known yet: run it again (as when a signal ends it)
  other  failed, and what was begun is undone`;

const title = (command: CommandMessage) => `${command.id} ${describeCommand(command)} (${command.data.reason})`;

function describe(news: News): string {
  switch (news.kind) {
    case 'succeeded':
      return `${title(news.command)}: done`;
    case 'failed':
      return `${title(news.command)}: failed, ${news.error}`;
    case 'unknown':
      return `${title(news.command)}: ${news.error}; it will be run again`;
    case 'closed':
      return `${title(news.command)}: no longer open; ending its program`;
    case 'unreachable':
      return `allot: ${news.error}; trying again`;
    case 'rejected':
      return `allot: an answer was rejected: ${news.error}`;
  }
}

async function exec(program: string, args: string[], { cluster, idle, quiet, ...narrowing }: Options) {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop.abort());
  let unusable: Error | undefined;
  const run = programRunner(program, args, (error) => {
    unusable = error;
    stop.abort();
  });
  const counts = { succeeded: 0, failed: 0 };
  function report(news: News) {
    if (news.kind === 'succeeded' || news.kind === 'failed') counts[news.kind]++;
    if (!unusable && !(quiet && news.kind === 'succeeded')) note(describe(news));
  }
  await withDesk(cluster, (desk) => {
    if (!quiet) note(`Running the commands of cluster ${desk.cluster}.`);
    return execute(desk, run, { ...narrowing, idleMs: idle, signal: stop.signal, report });
  });
  if (unusable) throw unusable;
  note(`${counted(counts.succeeded, 'command')} succeeded, ${counts.failed} failed.`);
}

export function declare(command: Command) {
  command
    .usage('[options] -- <program> [arguments...]')
    .argument('<program>', 'run once for each command, without a shell')
    .argument('[arguments...]', 'passed on as they are')
    .passThroughOptions()
    .addOption(clusterOption())
    .option('--node <name>', 'only the commands for this node; for a move, its target')
    .option('--type <types>', 'only these types, with commas between', parsedBy(commandQuery.type))
    .option('--parallel <count>', 'how many run at once', wholeNumber(1, 1000), 32)
    .option(
      '--idle <duration>',
      'exit once there has been nothing to do for this long',
      parsedBy(duration.transform(millis)),
    )
    .option('--quiet', 'say nothing of commands that succeed')
    .addHelpText('after', HELP)
    .action(exec);
}
