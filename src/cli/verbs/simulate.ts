import { type Command, InvalidArgumentError } from 'commander';
import { COMMAND_TYPES } from '../../contract/command-types.ts';
import type { CommandType } from '../../contract/commands.ts';
import { duration, millis } from '../../contract/duration.ts';
import type { Sealed } from '../../contract/entries.ts';
import { unknownName } from '../../contract/fields.ts';
import { Simulation, type SimulationOptions } from '../../simulator/simulation.ts';
import { traceOf } from '../../simulator/trace.ts';
import { readEventFiles } from '../event-files.ts';
import { parsedBy } from '../options.ts';
import { createFile } from '../output.ts';
import { clusterOption } from '../reading.ts';
import { write } from '../text.ts';
import type { Teller } from '../views/story.ts';

interface Options extends Pick<SimulationOptions, 'takes' | 'fails'> {
  trace?: boolean;
  ledger?: string;
  cluster?: string;
}

const WRITE_AT_LENGTH = 1 << 16;
const PIECES_A_TURN = 16;

function typeAnd(given: string, separator: string, form: string): [CommandType, string] {
  const at = given.indexOf(separator);
  if (at < 1 || at === given.length - 1) throw new InvalidArgumentError(`Write it as ${form}.`);
  const type = COMMAND_TYPES.find((known) => known === given.slice(0, at));
  if (!type) throw new InvalidArgumentError(unknownName('command type', given.slice(0, at), COMMAND_TYPES));
  return [type, given.slice(at + 1)];
}

function takes(given: string, earlier: Options['takes']): Options['takes'] {
  const [type, length] = typeAnd(given, '=', 'start=30s');
  return { ...earlier, [type]: millis(parsedBy(duration)(length)) };
}

function fails(given: string, earlier: Options['fails'] = []): Options['fails'] {
  const [type, node] = typeAnd(given, '@', 'start@node-1');
  return [...earlier, { type, node }];
}

function buffered(
  format: (sealed: Sealed) => string,
  send: (text: string) => Promise<void>,
  close?: () => Promise<void>,
): Teller {
  let text = '';
  const flush = () => {
    const ready = text;
    text = '';
    return send(ready);
  };
  return {
    add(entries) {
      for (const sealed of entries) text += format(sealed);
      return text.length >= WRITE_AT_LENGTH;
    },
    flush,
    finish: () => flush().then(close),
  };
}

async function ledgerFile(path: string): Promise<Teller> {
  const file = await createFile(path);
  return buffered(
    ({ line }) => `${line}\n`,
    (text) => file.writeFile(text),
    () => file.close(),
  );
}

async function simulate(paths: string[], options: Options) {
  const events = await readEventFiles(paths, options);
  const simulation = new Simulation(options);
  let pieces = 0;
  const tellers = options.ledger === undefined ? [] : [await ledgerFile(options.ledger)];
  tellers.push(
    options.trace ? buffered(traceOf, write) : (await import('../views/story.ts')).storyteller(simulation.worker),
  );
  for (const entries of simulation.run(events)) {
    for (const teller of tellers) if (teller.add(entries)) await teller.flush();
    // Writing to a file never waits, so timers would get no turn.
    if (entries.length > 0 && ++pieces % PIECES_A_TURN === 0) await new Promise(setImmediate);
  }
  for (const teller of tellers) await teller.finish();
}

export function declare(command: Command) {
  command
    .argument('<files...>', 'events as JSON Lines, a JSON array or YAML; "-" is standard input')
    .option('--trace', 'print every event, command, acknowledgement and notice as a CloudEvent')
    .option('--takes <type=duration>', 'how long the executor takes for a type of command (repeatable)', takes)
    .option('--fails <type@node>', 'let those commands fail (repeatable)', fails)
    .option('--ledger <file>', 'also write the ledger, to a new file')
    .addOption(clusterOption())
    .action(simulate);
}
