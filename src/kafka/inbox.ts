// One partition of the events topic, as the worker's input.
import { quote } from '../contract/fields.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Arrival, Delivery, Inbox } from '../worker/ports.ts';
import { actorOf } from './actor.ts';
import { inputOf, isName, malformed, subjectOf } from './cloudevents.ts';
import type { Connection } from './connection.ts';
import { header, TICKET, UNREADABLE } from './headers.ts';
import { endOf, type KafkaRecord, OutOfRange, type Place, read } from './reader.ts';
import type { KafkaRoster } from './roster.ts';

const TICKET_LENGTH = 64;
const MESSAGE_LENGTH = 1000;

export class KafkaInbox implements Inbox {
  readonly strays: string;
  readonly #connection: Connection;
  readonly #ledger: Ledger;
  readonly #roster: KafkaRoster;
  readonly #place: Place;
  readonly #quarantined = new Map<number, string>();

  constructor(connection: Connection, ledger: Ledger, roster: KafkaRoster, partition: number) {
    this.#connection = connection;
    this.#ledger = ledger;
    this.#roster = roster;
    this.#place = { topic: connection.name('events'), partition };
    this.strays = 'default';
    for (let i = 1; !this.#owns(this.strays); i++) this.strays = `unaddressed-${i}`;
  }

  end(): Promise<number> {
    return endOf(this.#connection, this.#place);
  }

  async *read(from: number, signal: AbortSignal): AsyncGenerator<Delivery> {
    try {
      for await (const { records, next, end } of read(this.#connection, this.#place, from, signal)) {
        yield { arrivals: records.map((record) => this.#arrival(record)), next, end };
        from = next;
      }
    } catch (error) {
      if (!(error instanceof OutOfRange)) throw error;
      const { earliest } = error;
      const what = from < earliest ? 'input expired before it was read' : 'the events topic was cut or made anew';
      yield { arrivals: [], next: earliest, end: earliest, lost: `${what}: ${error.message}` };
      yield* this.read(earliest, signal);
    }
  }

  settle(next: number): void {
    this.#roster.report(this.#place.partition, next);
  }

  quarantine(offset: number, reason: string): void {
    this.#quarantined.set(offset, reason);
  }

  #owns(cluster: string): boolean {
    return this.#ledger.partitionOf(cluster) === this.#place.partition;
  }

  /** Whatever the record says, the entry about it goes to a cluster of this partition, or that would have two writers. */
  #arrival(record: KafkaRecord): Arrival {
    const offset = Number(record.offset);
    const input = inputOf(record);
    const subject = subjectOf(input);
    const addressee = subject ?? record.key?.toString();
    const isOurs = subject ? this.#owns(subject) : isName(addressee) && this.#owns(addressee);
    input.cluster = isOurs ? addressee : this.strays;
    input.origin = { via: 'kafka', ...this.#place, offset: record.offset };
    input.actor = actorOf(this.#connection.settings, record);
    const unreadable = header(record, UNREADABLE) ?? this.#quarantined.get(offset);
    if (unreadable !== undefined) input.refusal = malformed(unreadable.slice(0, MESSAGE_LENGTH));
    if (subject && !isOurs) input.refusal = { reason: 'wrong-partition', message: this.#misrouted(subject) };
    return { offset, input, ticket: header(record, TICKET)?.slice(0, TICKET_LENGTH) };
  }

  #misrouted(cluster: string): string {
    return (
      `subject: cluster ${quote(cluster)} is on partition ${this.#ledger.partitionOf(cluster)}, not ` +
      `${this.#place.partition}. Use the subject as the key, and the Java client's partitioner ` +
      '(partitioner=murmur2_random in librdkafka and kcat)'
    );
  }
}
