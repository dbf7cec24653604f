import { append } from './transcript.ts';

/** Who must follow whom. Other systems allow cycles of such rules, and allot refuses the one that closes a cycle. */
export class Dependencies<T> {
  readonly #leaders = new Map<T, T[]>();

  /** Records that `follower` depends on all of `leaders`, unless that closes a cycle. */
  tryAdd(follower: T, leaders: T[]): boolean {
    const reached = new Set(leaders);
    for (const one of reached) for (const next of this.#leaders.get(one) ?? []) reached.add(next);
    if (reached.has(follower)) return false;
    for (const leader of leaders) append(this.#leaders, follower, leader);
    return true;
  }
}
