import type { Command } from '../contract/commands.ts';
import type { IssuedCommand } from '../contract/entries.ts';

/** What a command asks, without its id and its grounds. */
export function bare({ id, sequence, causes, why, voluntary, replaces, heir, ...command }: IssuedCommand): Command {
  return command;
}

/** The node that it is for; of a move, the target. */
export const targetOf = ({ data }: Command) => ('to' in data ? data.to : 'node' in data ? data.node : undefined);
