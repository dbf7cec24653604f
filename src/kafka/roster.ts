// A consumer group shares the partitions among workers. It only says who should write: the transactional id is what
// stops anyone else. Its consumer reads nothing, so its heartbeats wait for no batch.
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs, { type Consumer, type PartitionAssigner } from 'kafkajs';
import { Bell } from '../ledger/bell.ts';
import type { Roster } from '../worker/ports.ts';
import { type Connection, refusal } from './connection.ts';
import { RETRY } from './link.ts';

const { MemberAssignment, MemberMetadata } = kafkajs.AssignerProtocol;
const HEARTBEAT_MS = 400;
const LEAVE_TIMEOUT_MS = 2000;

/** Shares the partitions evenly and moves as few as it can, since each move costs a reload. */
export function share(partitions: number, held: number[][]): number[][] {
  const free = new Set(Array.from({ length: partitions }, (_, partition) => partition));
  const shares = held.map((had) => had.filter((partition) => free.delete(partition)));
  const bySize = () => shares.toSorted((a, b) => a.length - b.length);
  for (const partition of free) bySize()[0]?.push(partition);
  for (;;) {
    const [fewest, most] = [bySize()[0], bySize().at(-1)];
    if (!fewest || !most || most.length - fewest.length <= 1) return shares;
    fewest.push(...most.splice(-1));
  }
}

function sticky(topic: string, mine: () => number[]): PartitionAssigner {
  return ({ cluster }) => ({
    name: 'allot-sticky',
    version: 0,
    protocol: ({ topics }) => ({
      name: 'allot-sticky',
      metadata: MemberMetadata.encode({ version: 0, topics, userData: Buffer.from(JSON.stringify(mine())) }),
    }),
    async assign({ members }) {
      const held = members.map((member) => JSON.parse(String(MemberMetadata.decode(member.memberMetadata)?.userData)));
      const shares = share(cluster.findTopicPartitionMetadata(topic).length, held);
      return members.map(({ memberId }, i) => {
        const assignment = { [topic]: shares[i] ?? [] };
        return {
          memberId,
          memberAssignment: MemberAssignment.encode({ version: 0, assignment, userData: Buffer.of() }),
        };
      });
    },
  });
}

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
        return new Bell().wait(signal, isLoading ? 100 : 1000);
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
