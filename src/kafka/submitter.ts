// Sends events to whichever worker writes their partition, and reads the receipts from the ledger, where that worker
// commits them together with the entries.
import type { Message } from 'kafkajs';
import { LIMITS } from '../contract/limits.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Input, Receipt } from '../worker/intake.ts';
import { Stage } from '../worker/stage.ts';
import { Tickets } from '../worker/tickets.ts';
import { actorHeaders } from './actor.ts';
import { malformed, STRUCTURED, subjectOf, tooLarge } from './cloudevents.ts';
import type { Connection } from './connection.ts';
import { ANSWERS, header, TICKET, UNREADABLE } from './headers.ts';
import { read } from './reader.ts';
import { Sender } from './sender.ts';

/** Longer than a killed worker keeps its partitions, so that a takeover only delays the answer. */
const ANSWER_MARGIN_MS = 20_000;
const BUSY_RECORDS = 100;

/** The record's value, or else why the event cannot travel as one. */
function serialise({ event, text = '', refusal }: Input): { value: string; refusal: Input['refusal'] } {
  const excerpt = text.slice(0, LIMITS.textLength);
  try {
    const value = JSON.stringify(event) ?? excerpt;
    const bytes = Buffer.byteLength(value);
    return bytes > LIMITS.eventBytes ? { value: excerpt, refusal: refusal ?? tooLarge(bytes) } : { value, refusal };
  } catch {
    return { value: excerpt, refusal: malformed(`the event is nested more than ${LIMITS.nesting} deep`) };
  }
}

export class Submitter {
  readonly #connection: Connection;
  readonly #ledger: Ledger;
  readonly #tickets = new Tickets();
  readonly #listening = new Map<number, Promise<void>>();
  readonly #closed = new AbortController();
  readonly #sending: Stage<{ records: Message[]; tickets: string[] }>;

  constructor(connection: Connection, ledger: Ledger) {
    this.#connection = connection;
    this.#ledger = ledger;
    const sender = new Sender(connection);
    const fail = (error: unknown, tickets?: string[]) => this.#tickets.fail(`Kafka: ${error}`, tickets);
    this.#sending = new Stage(async (submissions) => {
      const records = submissions.flatMap((one) => one.records);
      try {
        const partitions = new Set(records.map(({ partition }) => partition ?? 0));
        await Promise.all([...partitions].map((partition) => this.#listen(partition)));
        await sender.send(connection.name('events'), records);
      } catch (error) {
        for (const { tickets } of submissions) fail(error, tickets);
      }
    }, fail);
  }

  async submit(inputs: Input[]): Promise<Receipt[]> {
    const { tickets, receipts } = this.#tickets.issue(inputs.length);
    this.#sending.push({ tickets, records: inputs.map((input, i) => this.#record(input, tickets[i])) });
    const timeoutMs = this.#connection.settings.sessionTimeoutMs + ANSWER_MARGIN_MS;
    const giveUp = () => this.#tickets.fail(`no worker answered within ${timeoutMs / 1000}s; is one running?`, tickets);
    const timer = setTimeout(giveUp, timeoutMs);
    return receipts.finally(() => clearTimeout(timer));
  }

  close(): void {
    this.#closed.abort();
    this.#tickets.fail('the API is stopping');
  }

  #record(input: Input, ticket: string | undefined): Message {
    const { value, refusal } = serialise(input);
    const key = subjectOf(input) ?? input.cluster ?? 'default';
    const headers = {
      ...STRUCTURED,
      [TICKET]: ticket,
      ...(refusal && { [UNREADABLE]: refusal.message.slice(0, LIMITS.textLength) }),
      ...(input.actor !== undefined && actorHeaders(this.#connection.settings, input.actor, value)),
    };
    return { partition: this.#ledger.partitionOf(key), key, value, headers };
  }

  /** Resolves once no later answer on the partition can be missed. */
  #listen(partition: number): Promise<void> {
    const started =
      this.#listening.get(partition) ??
      this.#ledger.end(partition).then(
        (end) => void this.#collect(partition, end),
        (error) => {
          this.#listening.delete(partition);
          throw error;
        },
      );
    this.#listening.set(partition, started);
    return started;
  }

  async #collect(partition: number, from: number): Promise<void> {
    const place = { topic: this.#connection.name('ledger'), partition };
    try {
      for await (const { records } of read(this.#connection, place, from, this.#closed.signal)) {
        // Following the ledger has a cost, so it ends when the ledger moves on with no one waiting.
        if (this.#tickets.waiting === 0 && records.length > BUSY_RECORDS) {
          this.#listening.delete(partition);
          return;
        }
        for (const record of records) this.#tickets.answer(JSON.parse(header(record, ANSWERS) ?? '[]'));
      }
    } catch (error) {
      this.#listening.delete(partition);
      this.#tickets.fail(`the ledger cannot be read: ${error}`);
    }
  }
}
