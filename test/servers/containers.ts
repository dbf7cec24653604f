// Kafka and PostgreSQL in Docker, on loopback ports.
import { GenericContainer, getContainerRuntimeClient, Wait } from 'testcontainers';
import { freePorts } from '../../scripts/services/daemon.mjs';
import { KAFKA_VERSION } from '../../scripts/services/kafka.mjs';

export const dockerAnswers = () =>
  getContainerRuntimeClient().then(
    () => true,
    () => false,
  );

/** testcontainers publishes ports on every address unless it is told otherwise. */
class LoopbackContainer extends GenericContainer {
  withLoopbackPort(container, host) {
    this.withExposedPorts({ container, host });
    this.hostConfig.PortBindings = { [`${container}/tcp`]: [{ HostIp: '127.0.0.1', HostPort: String(host) }] };
    return this;
  }
}

export async function kafkaContainer() {
  const [port] = await freePorts(1);
  const container = await new LoopbackContainer(`apache/kafka:${KAFKA_VERSION}`)
    .withLoopbackPort(9092, port)
    .withEnvironment({
      KAFKA_NODE_ID: '1',
      KAFKA_PROCESS_ROLES: 'broker,controller',
      KAFKA_LISTENERS: 'HOST://:9092,INNER://localhost:9094,CONTROLLER://localhost:9093',
      KAFKA_ADVERTISED_LISTENERS: `HOST://127.0.0.1:${port},INNER://localhost:9094`,
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: 'HOST:PLAINTEXT,INNER:PLAINTEXT,CONTROLLER:PLAINTEXT',
      KAFKA_INTER_BROKER_LISTENER_NAME: 'INNER',
      KAFKA_CONTROLLER_LISTENER_NAMES: 'CONTROLLER',
      KAFKA_CONTROLLER_QUORUM_VOTERS: '1@localhost:9093',
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: '1',
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: '1',
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: '1',
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: '0',
      KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS: '1000',
    })
    .withWaitStrategy(Wait.forLogMessage('Kafka Server started'))
    .withStartupTimeout(180_000)
    .start();
  return { brokers: `127.0.0.1:${port}`, stop: () => container.stop() };
}

export async function postgresContainer() {
  const [port] = await freePorts(1);
  const password = crypto.randomUUID();
  const container = await new LoopbackContainer('postgres:17')
    .withLoopbackPort(5432, port)
    .withEnvironment({ POSTGRES_USER: 'allot', POSTGRES_PASSWORD: password })
    // The image starts the server once to set it up, and then for good.
    .withWaitStrategy(Wait.forLogMessage('ready to accept connections', 2))
    .start();
  return { url: `postgres://allot:${password}@127.0.0.1:${port}/postgres`, stop: () => container.stop() };
}
