// The topics: how `migrate` creates them, and what is checked before they are trusted.
import kafkajs, { type Admin } from 'kafkajs';
import { SetupError } from '../ledger/ledger.ts';
import type { Connection } from './connection.ts';

const FOR_EVER = { 'retention.ms': '-1', 'retention.bytes': '-1' };
const A_MONTH = { 'retention.ms': String(30 * 86_400_000) };

const TOPICS = {
  events: A_MONTH,
  ledger: FOR_EVER,
  commands: A_MONTH,
  notices: A_MONTH,
  snapshots: FOR_EVER,
  'snapshot-index': FOR_EVER,
};

type Topic = keyof typeof TOPICS;

export interface Layout {
  partitions?: number;
  replicationFactor?: number;
}

const withAdmin = <T>(connection: Connection, operation: (admin: Admin) => Promise<T>) =>
  connection.request(async (link) => {
    const admin = link.kafka.admin();
    await admin.connect();
    const result = await operation(admin);
    await admin.disconnect();
    return result;
  });

/** Creates the topics that are missing, and returns their names. Those that exist are left as they are. */
export function createTopics(connection: Connection, layout: Layout): Promise<string[]> {
  return withAdmin(connection, async (admin) => {
    const existing = await admin.listTopics();
    const wanted = Object.entries(TOPICS).map(([suffix, retention]) => ({ topic: connection.name(suffix), retention }));
    const sibling = wanted.find(({ topic }) => existing.includes(topic))?.topic;
    const present = sibling && (await admin.fetchTopicMetadata({ topics: [sibling] })).topics[0]?.partitions.length;
    const numPartitions = layout.partitions ?? (present || 1);
    if (present && present !== numPartitions) throw repartitioned(sibling, present, numPartitions);

    const brokers = (await admin.describeCluster()).brokers.length;
    const replicationFactor = layout.replicationFactor ?? Math.min(brokers, 3);
    if (replicationFactor > brokers) {
      throw new SetupError(`a replication factor of ${replicationFactor} needs as many brokers; there are ${brokers}`);
    }
    const safety = {
      'cleanup.policy': 'delete',
      'unclean.leader.election.enable': 'false',
      'min.insync.replicas': String(Math.min(replicationFactor, 2)),
    };
    const topics = wanted
      .filter(({ topic }) => !existing.includes(topic))
      .map(({ topic, retention }) => {
        const configEntries = Object.entries({ ...safety, ...retention }).map(([name, value]) => ({ name, value }));
        return { topic, numPartitions, replicationFactor, configEntries };
      });
    if (topics.length === 0) return [];
    await admin.createTopics({ topics, waitForLeaders: false }).catch((error) => {
      throw error.errors?.find((one: { type?: string }) => one.type !== 'TOPIC_ALREADY_EXISTS') ?? error;
    });
    return topics.map(({ topic }) => topic);
  });
}

export function repartitioned(topic: string, found: number, expected: number): SetupError {
  return new SetupError(
    `${topic} has ${found} partitions, not ${expected}. Another count would give a cluster a second writer. ` +
      'To change it, `allot export`, then `allot migrate --partitions N` and `allot restore` under a new ' +
      'KAFKA_TOPIC_PREFIX.',
  );
}

/** How many partitions the ledger has. With `awaited`, it has just been created and may not be known everywhere. */
export function countPartitions(connection: Connection, suffix: Topic, awaited = false): Promise<number> {
  const topic = connection.name(suffix);
  return connection.request(async (link) => {
    const cluster = await link.cluster(topic).catch((error) => {
      if (awaited || error.type !== 'UNKNOWN_TOPIC_OR_PARTITION') throw error;
      throw new SetupError(`Kafka has no topic ${topic}; run \`allot migrate\`, or check KAFKA_TOPIC_PREFIX`);
    });
    await cluster.refreshMetadata();
    return cluster.findTopicPartitionMetadata(topic).length;
  });
}

async function unsafeSettings(admin: Admin, topic: string, demands: Record<string, string>): Promise<string[]> {
  const { resources } = await admin.describeConfigs({
    resources: [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: topic }],
    includeSynonyms: false,
  });
  const settings = new Map(resources[0]?.configEntries.map((entry) => [entry.configName, entry.configValue]));
  const mends = Object.entries(demands)
    .filter(([name, value]) => settings.has(name) && settings.get(name) !== value)
    .map(([name, value]) => `${name}=${value}`);
  const copies = (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0]?.partitions[0]?.replicas.length ?? 1;
  if (copies > 1 && settings.get('min.insync.replicas') === '1') mends.push('min.insync.replicas=2');
  return mends;
}

/** Refuses topics that a worker could not keep its promises on. */
export async function checkTopics(connection: Connection, partitions: number, awaited = false): Promise<void> {
  for (const suffix of ['ledger', 'events', 'commands', 'notices', 'snapshots', 'snapshot-index'] as const) {
    const found = await countPartitions(connection, suffix, awaited);
    if (found !== partitions) throw repartitioned(connection.name(suffix), found, partitions);
  }
  const lossless = { 'cleanup.policy': 'delete', 'unclean.leader.election.enable': 'false' };
  const demands = { ledger: { ...lossless, ...FOR_EVER }, events: lossless };
  await withAdmin(connection, async (admin) => {
    for (const [suffix, demanded] of Object.entries(demands)) {
      const topic = connection.name(suffix);
      const mends = await unsafeSettings(admin, topic, demanded);
      if (mends.length === 0) continue;
      throw new SetupError(
        `${topic} could lose records as it is set. Mend it with: kafka-configs.sh --bootstrap-server ` +
          `${connection.settings.brokers[0]} --alter --topic ${topic} --add-config ${mends.join(',')}`,
      );
    }
  });
}
