import { targetOf } from '../../audit/commands.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import type { CommandQuery } from '../../contract/api/commands.ts';
import type { Command } from '../../contract/commands.ts';
import { type CommandMessage, commandMessage } from '../../contract/outgoing.ts';
import type { CommandLog } from './command-log.ts';

const PAGE_BYTES = 16 << 20;
/** About what a command takes without its payload. */
const COMMAND_BYTES = 400;

/** One answer to a query for commands. */
export class CommandPage {
  readonly messages: CommandMessage[] = [];
  readonly #query: CommandQuery;
  /** All up to here have been looked at, so a long poll looks only at new ones. */
  #after: number;
  #bytes = 0;

  constructor(query: CommandQuery) {
    this.#query = query;
    this.#after = query.after;
  }

  async fill(cluster: Cluster, log: CommandLog) {
    const { sequence: latest } = cluster;
    if (latest <= this.#after) return;
    if (this.#query.state === 'open') this.#fillOpen(cluster);
    else await this.#fillAny(cluster, log);
    this.#after = latest;
  }

  #fillOpen({ commands }: Cluster) {
    const named = this.#query.id && [...new Set(this.#query.id)].flatMap((id) => commands.get(id) ?? []);
    for (const { issued, entry } of named?.sort((a, b) => a.issued.sequence - b.issued.sequence) ?? commands.values()) {
      if (this.#wants(issued, issued.sequence) && this.#add(commandMessage(issued, entry, entry.hash))) return;
    }
  }

  async #fillAny({ name }: Cluster, log: CommandLog) {
    for await (const messages of log.after(name, this.#after)) {
      for (const message of messages) if (this.#wants(message, Number(message.sequence)) && this.#add(message)) return;
    }
  }

  #wants(command: Command, sequence: number): boolean {
    const { node, type: types } = this.#query;
    if (sequence <= this.#after || (types && !types.includes(command.type))) return false;
    return node === undefined || node === targetOf(command);
  }

  /** Tells whether the page is full. */
  #add(message: CommandMessage): boolean {
    const { data } = message;
    this.#bytes += COMMAND_BYTES + ('payload' in data ? (JSON.stringify(data.payload)?.length ?? 0) : 0);
    return this.messages.push(message) >= this.#query.limit || this.#bytes > PAGE_BYTES;
  }
}
