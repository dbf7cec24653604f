import type { CommandType } from './commands.ts';

/** Apart from the schemas, so that checking a name need not build them. */
export const COMMAND_TYPES: CommandType[] = [
  'start',
  'move',
  'update',
  'retire',
  'unretire',
  'stop',
  'promote',
  'demote',
  'fence',
  'provision',
];
