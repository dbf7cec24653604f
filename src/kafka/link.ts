// One kafkajs client and its sockets. After an error kafkajs may hold a used sequence number or half a response, so
// a link is never used again once anything on it has failed: it is closed, and another is made.
import { isIP, type Socket, connect as tcp } from 'node:net';
import { connect as tls } from 'node:tls';
import kafkajs, { type Cluster, type ISocketFactory, type Kafka, type Producer } from 'kafkajs';
import type { Logger } from 'pino';
import { registerCodecs } from './codecs.ts';
import { patchKafkajs } from './patches.ts';
import type { KafkaSettings } from './settings.ts';

// Every field is given, because kafkajs's defaults change with NODE_ENV. The first wait is short because a
// transaction that follows another closely is often told to wait a moment. Together they last about two seconds.
export const RETRY = { initialRetryTime: 2, multiplier: 1.6, factor: 0.2, maxRetryTime: 500, retries: 14 };
const TRANSACTION_TIMEOUT_MS = 30_000;

registerCodecs();
patchKafkajs();

export class Link {
  readonly kafka: Kafka;
  readonly #sockets = new Set<Socket>();
  #cluster?: Cluster;
  #closed = false;

  constructor(settings: KafkaSettings, log: Logger) {
    this.kafka = new kafkajs.Kafka({
      clientId: 'allot',
      brokers: settings.brokers,
      ssl: settings.tls,
      sasl: settings.sasl,
      socketFactory: this.#connect,
      connectionTimeout: 10_000,
      requestTimeout: 20_000,
      retry: RETRY,
      // What kafkajs calls errors are mostly retries. One that it gives up on is thrown, and logged by its catcher.
      logLevel: log.isLevelEnabled('debug') ? kafkajs.logLevel.INFO : kafkajs.logLevel.NOTHING,
      logCreator: () => (line) => log.debug({ kafkajs: line.namespace, error: line.log.error }, line.log.message),
    });
  }

  /** The brokers themselves, for what a consumer cannot do: read one partition from an offset, with no group. */
  async cluster(topic: string): Promise<Cluster> {
    const cluster = this.#cluster ?? this.#obtainCluster();
    this.#cluster = cluster;
    await cluster.connect();
    await cluster.addTargetTopic(topic);
    return cluster;
  }

  /** With a transactional id, its first `transaction()` fences the producer that had the id before. */
  async producer(transactionalId?: string): Promise<Producer> {
    const producer = this.kafka.producer({
      idempotent: transactionalId === undefined,
      transactionalId,
      transactionTimeout: TRANSACTION_TIMEOUT_MS,
      allowAutoTopicCreation: false,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
      retry: RETRY,
    });
    await producer.connect();
    return producer;
  }

  /** Fails whatever is under way, at once. */
  close(): void {
    this.#closed = true;
    for (const socket of this.#sockets) socket.destroy(new Error('closed by this process'));
  }

  /** kafkajs shows its brokers only to a partition assigner. This consumer is never run. */
  #obtainCluster(): Cluster {
    let shown: Cluster | undefined;
    this.kafka.consumer({
      groupId: 'unused',
      allowAutoTopicCreation: false,
      partitionAssigners: [
        (context) => {
          shown = context.cluster;
          return kafkajs.PartitionAssigners.roundRobin(context);
        },
      ],
    });
    if (!shown) throw new Error('kafkajs did not create its partition assigner');
    return shown;
  }

  readonly #connect: ISocketFactory = ({ host, port, ssl, onConnect }) => {
    if (this.#closed) throw new Error('closed by this process');
    const servername = isIP(host) ? undefined : host;
    const socket = ssl ? tls({ host, port, servername, ...ssl }, onConnect) : tcp({ host, port }, onConnect);
    this.#sockets.add(socket);
    return socket
      .setNoDelay()
      .setKeepAlive(true, 30_000)
      .once('close', () => this.#sockets.delete(socket));
  };
}
