import { destination, type Logger, pino, stdSerializers, stdTimeFunctions } from 'pino';
import type { Settings } from './settings.ts';

export type { Logger };

/** Libraries hang their settings and queries on errors, so only these fields are logged. */
function describe(error: Error) {
  const { type, message, stack, code } = stdSerializers.err(error);
  return { type, message, code, stack };
}

/** JSON lines on stderr, written at once so that the last words of a dying process are not lost. */
export function createLog(name: string, level: string): Logger {
  return pino(
    {
      name,
      level,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describe },
    },
    destination({ dest: 2, sync: true }),
  );
}

/** For a verb whose stderr a person reads: only trouble, unless LOG_LEVEL asks for more. */
export const quietLog = (name: string, { logLevel }: Pick<Settings, 'logLevel'>) =>
  createLog(name, process.env.LOG_LEVEL ? logLevel : 'warn');
