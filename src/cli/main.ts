#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { tuneEngine } from './engine.ts';
import { plain } from './text.ts';
import { VERBS } from './verbs.ts';

const EXIT_FAILED = 1;
const EXIT_USAGE = 2;

/** These are thrown by a mistake in allot, never to tell a user something, so their stack is what matters. */
const MISTAKES = [TypeError, RangeError, ReferenceError];

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_USAGE;
  const isMistake = MISTAKES.some((kind) => error instanceof kind) || process.env.ALLOT_DEBUG;
  const text = error instanceof Error ? (isMistake && error.stack) || error.message : String(error);
  process.stderr.write(`allot: ${text.split('\n').map(plain).join('\n')}\n`);
  return EXIT_FAILED;
}

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? undefined : report(error)),
);
// With no one left to read the diagnostics, the work still goes on.
process.stderr.on('error', () => {});

const program = new Command('allot')
  .description('An event-sourced allocator: cluster events in, placement commands out.')
  .version(manifest.version)
  .enablePositionalOptions()
  .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'allot:')) })
  .addHelpText('afterAll', ({ command }) => (command.parent ? '' : '\n`allot VERB --help` tells more about each.'))
  .exitOverride();

const [first, second] = process.argv.slice(2);
const chosen = first === 'help' ? second : first;

try {
  for (const { name, group, summary, load } of VERBS) {
    const command = program.command(name).helpGroup(group).summary(summary).description(summary);
    // Only the verb that runs is loaded, and it declares its own arguments.
    if (name === chosen) (await load()).declare(command);
  }
  await program.hook('preAction', (_, verb) => tuneEngine(verb.name())).parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
