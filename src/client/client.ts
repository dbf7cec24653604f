import type { Plan } from '../contract/api/plan.ts';
import type { Receipt } from '../contract/api/receipt.ts';
import type { ClusterHead, Status } from '../contract/api/status.ts';
import type { EventInput } from '../contract/events.ts';
import type { CommandMessage } from '../contract/outgoing.ts';
import { Connection, type ConnectionOptions, clusterPath } from './connection.ts';
import type { CommandFilter, Desk } from './desk.ts';

export interface ClientOptions extends ConnectionOptions {
  /** By default `default`. */
  cluster?: string;
  /** The `source` of its events; by default `allot-client`. */
  source?: string;
}

/** Give an `id` to make sending it again safe: within the window, a repeat changes nothing. */
export type ClientEvent = EventInput & { id?: string; time?: string };

/** A ledger position, or a time. */
export type At = number | Date;

const spell = (at: At | undefined) => (at instanceof Date ? at.toISOString() : at);

/** One cluster of a running `allot serve`. Every method rejects with an `AllotError`. */
export class AllotClient implements Desk {
  readonly cluster: string;
  readonly #source: string;
  readonly #connection: Connection;

  constructor({ cluster = 'default', source = 'allot-client', ...where }: ClientOptions = {}) {
    this.cluster = cluster;
    this.#source = source;
    this.#connection = new Connection(where);
  }

  /** Resolves once the events are durable, with a receipt for each. A rejected event is a receipt, not an error. */
  publish(events: ClientEvent[]): Promise<Receipt[]> {
    return this.submit(this.#whole(events));
  }

  submit(events: unknown[]): Promise<Receipt[]> {
    return this.#connection.json('v1/events', { body: events, contentType: 'application/cloudevents-batch+json' });
  }

  commands({ type, id, waitSeconds, ...rest }: CommandFilter = {}, signal?: AbortSignal): Promise<CommandMessage[]> {
    const query = { ...rest, type: type?.join(), id: id?.join(), wait: waitSeconds };
    return this.#connection.json(clusterPath(this.cluster, 'commands'), { query, signal });
  }

  status({ at, limit }: { at?: At; limit?: number } = {}): Promise<Status> {
    return this.#connection.json(clusterPath(this.cluster, 'status'), { query: { at: spell(at), limit } });
  }

  /** What the events would do. It writes nothing. */
  plan(events: ClientEvent[], { at }: { at?: At } = {}): Promise<Plan> {
    const call = { query: { at: spell(at) }, body: this.#whole(events) };
    return this.#connection.json(clusterPath(this.cluster, 'plan'), call);
  }

  /** A read-only query on the SQL views, which hold every cluster. */
  sql(query: string): Promise<{ columns: string[]; rows: unknown[][] }> {
    return this.#connection.json('v1/sql', { body: { query } });
  }

  clusters(): Promise<ClusterHead[]> {
    return this.#connection.json('v1/clusters');
  }

  #whole(events: ClientEvent[]) {
    const shared = { specversion: '1.0', source: this.#source, subject: this.cluster };
    return events.map((event) => ({ ...shared, ...event, id: event.id ?? crypto.randomUUID() }));
  }
}
