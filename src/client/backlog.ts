// The commands that an executor has yet to run, and which of them may run next.
import type { CommandType } from '../contract/commands.ts';
import type { CommandMessage } from '../contract/outgoing.ts';

/** A failover waits for these, so they do not wait for a free slot behind long copies. */
const URGENT: CommandType[] = ['fence', 'promote', 'demote'];

/** Two commands with the same subject never run together. */
export const subjectOf = ({ id, data }: CommandMessage) => ('replica' in data ? `replica ${data.replica}` : id);

const laneOf = ({ type }: CommandMessage) => (URGENT.includes(type) ? 'urgent' : 'usual');

export class Backlog {
  readonly #lanes = { urgent: new Set<CommandMessage>(), usual: new Set<CommandMessage>() };

  add(command: CommandMessage): void {
    this.#lanes[laneOf(command)].add(command);
  }

  /** Takes out what can run beside those that do. Each lane has so many slots. */
  take(running: CommandMessage[], slots: number): CommandMessage[] {
    const busy = new Set(running.map(subjectOf));
    const taken: CommandMessage[] = [];
    for (const [name, lane] of Object.entries(this.#lanes)) {
      let room = slots - running.filter((command) => laneOf(command) === name).length;
      for (const command of lane) {
        if (room <= 0) break;
        if (busy.has(subjectOf(command))) continue;
        busy.add(subjectOf(command));
        lane.delete(command);
        taken.push(command);
        room--;
      }
    }
    return taken;
  }
}
