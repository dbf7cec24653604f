// A consumer group shares the partitions among workers. It only says who should write: the transactional id is what
// stops anyone else. Its consumer reads nothing, so its heartbeats wait for no batch.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Consumer } from 'kafkajs';
import { pause } from '../ledger/bell.ts';
import type { Roster } from '../worker/ports.ts';
import { sticky } from './assigner.ts';
import type { Connection } from './connection.ts';
import { RETRY } from './link.ts';
import { refusal } from './refusals.ts';

const HEARTBEAT_MS = 400;
const LEAVE_TIMEOUT_MS = 2000;

export class KafkaRoster implements Roster {
  readonly #connection: Connection;
  readonly #topic: string;
  readonly #progress = new Map<number, number>();
  #mine: number[] = [];

  constructor(connection: Connection) {
    this.#connection = connection;
    this.#topic = connection.name('events');
  }

  /** The group's offsets are only for lag dashboards. Workers take theirs from the ledger. */
  report(partition: number, input: number): void {
    this.#progress.set(partition, input);
  }

  async attend(confirm: (partitions: number[]) => void, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.#session(confirm, signal).catch((error) => {
        const refused = refusal(error);
        if (refused) throw refused;
        // A new broker answers its first member so, which is no fault.
        const isLoading = error?.type === 'GROUP_LOAD_IN_PROGRESS';
        this.#connection.log[isLoading ? 'debug' : 'warn']({ err: error }, 'lost the consumer group; joining again');
        return pause(signal, isLoading ? 100 : 1000);
      });
    }
  }

  async #session(confirm: (partitions: number[]) => void, signal: AbortSignal): Promise<void> {
    const link = this.#connection.link();
    const topic = this.#topic;
    const consumer = link.kafka.consumer({
      groupId: this.#connection.name('workers'),
      partitionAssigners: [sticky(topic, () => this.#mine)],
      sessionTimeout: this.#connection.settings.sessionTimeoutMs,
      heartbeatInterval: HEARTBEAT_MS,
      maxWaitTimeInMs: 100,
      metadataMaxAge: 30_000,
      allowAutoTopicCreation: false,
      retry: { ...RETRY, restartOnFailure: async () => false },
    });
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
      this.#mine = payload.memberAssignment[topic] ?? [];
      confirm(this.#mine);
    });
    consumer.on(consumer.events.HEARTBEAT, () => {
      confirm(this.#mine);
      this.#commitProgress(consumer);
    });
    let leave = () => {};
    try {
      await new Promise<void>((resolve, reject) => {
        leave = resolve;
        signal.addEventListener('abort', leave);
        consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
        this.#join(consumer).catch(reject);
      });
      await this.#commitProgress(consumer);
      await Promise.race([consumer.disconnect(), sleep(LEAVE_TIMEOUT_MS, undefined, { ref: false })]);
    } finally {
      signal.removeEventListener('abort', leave);
      this.#connection.discard(link);
    }
  }

  async #join(consumer: Consumer): Promise<void> {
    await consumer.connect();
    await consumer.subscribe({ topics: [this.#topic] });
    const running = consumer.run({ autoCommit: false, eachBatch: async () => {} });
    consumer.pause([{ topic: this.#topic }]);
    await running;
  }

  async #commitProgress(consumer: Consumer): Promise<void> {
    const offsets = [...this.#progress]
      .filter(([partition]) => this.#mine.includes(partition))
      .map(([partition, offset]) => ({ topic: this.#topic, partition, offset: String(offset) }));
    this.#progress.clear();
    if (offsets.length === 0) return;
    await consumer.commitOffsets(offsets).catch((err) => this.#connection.log.debug({ err }, 'offsets not committed'));
  }
}
