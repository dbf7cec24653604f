// The two things that a publisher or an executor asks of allot, whether over HTTP or some other way.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Receipt } from '../contract/api/receipt.ts';
import type { CommandType } from '../contract/commands.ts';
import type { CommandMessage } from '../contract/outgoing.ts';
import { AllotError } from './connection.ts';

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 5000;

export interface CommandFilter {
  /** Only those with a higher `sequence`. */
  after?: string | number;
  limit?: number;
  state?: 'open';
  /** For a move, its target. */
  node?: string;
  type?: CommandType[];
  /** Needs `state: 'open'`. */
  id?: string[];
  /** If there is none, wait this long for one. */
  waitSeconds?: number;
}

/** Both reject with an `AllotError`. */
export interface Desk {
  readonly cluster: string;
  /** Takes whole CloudEvents, and resolves once they are durable. */
  submit(events: unknown[]): Promise<Receipt[]>;
  commands(filter?: CommandFilter, signal?: AbortSignal): Promise<CommandMessage[]>;
}

/** Tries again after each passing error, for as long as `goOn` says so and the signal has not aborted. */
export async function persist<T>(
  attempt: () => Promise<T>,
  goOn: (error: AllotError, failures: number) => boolean,
  signal?: AbortSignal,
): Promise<T> {
  for (let failures = 1; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof AllotError && error.isPassing && goOn(error, failures))) throw error;
      await sleep(Math.min(LAST_RETRY_MS, FIRST_RETRY_MS * 2 ** (failures - 1)), undefined, { signal });
    }
  }
}
