// Pairs the commands of the recorded run with those of the replay. Two are twins if they ask the same of the same
// replica and nodes, and are open at the same time. Ids and sequences are no guide: they part at the first difference.
import type { Cluster } from '../../cluster/cluster.ts';
import type { OpenCommand } from '../../cluster/open-command.ts';
import type { Command } from '../../contract/commands.ts';

export type Side = 'recorded' | 'replayed';

function keyOf({ type, data }: Command): string {
  const replica = 'index' in data ? [data.workload, data.index] : [];
  const place = 'to' in data ? [data.from, data.to] : 'node' in data ? [data.node] : [data.workload, data.indexes];
  return JSON.stringify([type, replica, place]);
}

interface Listener {
  /** The command closed, or the ledger ended, and it never had a twin. */
  alone(side: Side, command: OpenCommand): void;
  /** No recorded answer may come for this command of the replay. */
  unanswered(command: OpenCommand): void;
}

export class Twins {
  readonly #listener: Listener;
  readonly #single = { recorded: new Map<string, OpenCommand>(), replayed: new Map<string, OpenCommand>() };
  readonly #pairs = new Map<OpenCommand, OpenCommand>();

  constructor(clusters: Record<Side, Cluster>, listener: Listener) {
    this.#listener = listener;
    for (const side of ['recorded', 'replayed'] as const) {
      for (const command of clusters[side].commands.values()) this.#opened(side, command);
      clusters[side].observers.push({
        command: (command, state) =>
          state === 'open' ? this.#opened(side, command) : this.#closed(side, command, state === 'void'),
      });
    }
  }

  /** The twin of an open command, if that is open too. */
  of(command: OpenCommand): OpenCommand | undefined {
    return this.#pairs.get(command);
  }

  finish(): void {
    for (const side of ['recorded', 'replayed'] as const) {
      for (const command of this.#single[side].values()) this.#listener.alone(side, command);
    }
  }

  #opened(side: Side, command: OpenCommand): void {
    const key = keyOf(command.issued);
    const others = this.#single[side === 'recorded' ? 'replayed' : 'recorded'];
    const twin = others.get(key);
    if (twin) {
      others.delete(key);
      this.#pairs.set(command, twin).set(twin, command);
    } else {
      this.#single[side].set(key, command);
      if (side === 'replayed') this.#listener.unanswered(command);
    }
  }

  #closed(side: Side, command: OpenCommand, isVoid: boolean): void {
    const twin = this.#pairs.get(command);
    if (twin) {
      this.#pairs.delete(command);
      this.#pairs.delete(twin);
      if (side === 'recorded' && isVoid) this.#listener.unanswered(twin);
      return;
    }
    const key = keyOf(command.issued);
    if (this.#single[side].get(key) !== command) return;
    this.#single[side].delete(key);
    this.#listener.alone(side, command);
  }
}
