// Runs the user's program for one command. No shell is involved, so no name can be taken for code.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type CarryOut, CommandFailed } from '../client/executor.ts';
import { COMMANDS } from '../contract/commands.ts';
import type { CommandMessage } from '../contract/outgoing.ts';

/** `EX_TEMPFAIL` of sysexits.h. */
export const TRY_AGAIN = 75;
const KILL_AFTER_MS = 5000;

/** `fromLost` is ALLOT_FROM_LOST. */
const VARIABLES = new Map(
  COMMANDS.flatMap(({ data }) => Object.keys(data.shape)).map((field) => [
    field,
    `ALLOT_${field.replace(/[A-Z]/g, '_$&').toUpperCase()}`,
  ]),
);

function variablesOf({ id, type, subject, sequence, data }: CommandMessage): Record<string, string> {
  const fields = Object.entries(data).flatMap(([field, value]) => {
    const isText = typeof value === 'string' && field !== 'payload';
    return value === undefined || !VARIABLES.has(field)
      ? []
      : [[VARIABLES.get(field), isText ? value : JSON.stringify(value)]];
  });
  const attributes = { ALLOT_COMMAND: type, ALLOT_COMMAND_ID: id, ALLOT_CLUSTER: subject, ALLOT_SEQUENCE: sequence };
  return { ...attributes, ...Object.fromEntries(fields) };
}

function signalGroup(pid: number | undefined, signal: NodeJS.Signals) {
  try {
    if (pid !== undefined) process.kill(-pid, signal);
  } catch {
    // It has ended already.
  }
}

/** `onUnusable` hears that the program cannot be started at all, which no second try would mend. */
export function programRunner(program: string, args: string[], onUnusable: (error: Error) => void): CarryOut {
  // A variable that a command does not set must not show through from outside.
  const ours = new Set(VARIABLES.values());
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !ours.has(name)));
  return async (command, stop) => {
    const env = { ...inherited, ...variablesOf(command) };
    // In a group of its own, Ctrl-C does not make it look failed, and its children can be ended with it.
    const child = spawn(program, args, { env, detached: true, stdio: ['pipe', 'inherit', 'inherit'] });
    // A program need not read its input.
    child.stdin?.on('error', () => {}).end(`${JSON.stringify(command)}\n`);
    let killer: NodeJS.Timeout | undefined;
    stop.addEventListener('abort', () => {
      signalGroup(child.pid, 'SIGTERM');
      killer = setTimeout(signalGroup, KILL_AFTER_MS, child.pid, 'SIGKILL');
    });
    const [status, signal] = await once(child, 'exit').catch((error: NodeJS.ErrnoException) => {
      const why = error.code === 'ENOENT' ? 'it is not found' : error.code === 'EACCES' && 'it is not executable';
      if (why) onUnusable(new Error(`cannot run ${program}: ${why}`));
      throw error;
    });
    clearTimeout(killer);
    if (status === 0) return;
    if (signal || status === TRY_AGAIN) throw new Error(signal ? `ended by ${signal}` : `exit status ${status}`);
    // What it printed stays out of the answer: the ledger is kept for ever, and output may hold secrets.
    throw new CommandFailed(`exit status ${status}`);
  };
}
