// Throw-away Apache Kafka brokers on loopback, from Apache's own jars.
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { daemon, freePorts, Missing } from './daemon.mjs';

export const KAFKA_VERSION = '4.4.0';

const run = promisify(execFile);
const HOW = 'Install Java 17 or later and Maven (apt-get install default-jre-headless maven; brew install maven).';

async function classPath() {
  const java = await run('java', ['--version']).catch(() => undefined);
  if (!(Number(java?.stdout.match(/\d+/)?.[0]) >= 17)) throw new Missing(`Kafka needs Java 17. ${HOW}`);

  const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'allot');
  const jars = join(cache, `kafka-${KAFKA_VERSION}`);
  if (!existsSync(jars)) {
    mkdirSync(cache, { recursive: true });
    const partial = mkdtempSync(`${jars}-`);
    const pom = fileURLToPath(new URL('pom.xml', import.meta.url));
    const defines = [`-Dkafka.version=${KAFKA_VERSION}`, `-DoutputDirectory=${partial}`];
    try {
      await run('mvn', ['-q', '-B', '-f', pom, 'dependency:copy-dependencies', ...defines]);
      if (!existsSync(jars)) renameSync(partial, jars);
    } catch (error) {
      throw new Missing(`Maven could not fetch Kafka's jars: ${error.stdout || error.message}\n${HOW}`);
    } finally {
      rmSync(partial, { recursive: true, force: true });
    }
  }
  return join(jars, '*');
}

/**
 * Starts a cluster whose nodes are both broker and controller. `properties` adds broker settings; with `protocol`
 * (SSL, SASL_SSL ...) there is a second listener, named SECURE, whose addresses are `secureBrokers`.
 */
export async function startKafka({ count = 1, properties = {}, protocol, formatArgs = [], heap = '512m' } = {}) {
  const jvm = ['-cp', await classPath(), `-Xmx${heap}`, '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1'];
  const directory = mkdtempSync(join(tmpdir(), 'allot-kafka-'));
  const addresses = (await freePorts(3 * count)).map((port) => `127.0.0.1:${port}`);
  const [plain, controllers, secure] = [0, 1, 2].map((i) => addresses.slice(i * count, (i + 1) * count));
  const clusterId = `A${randomBytes(16).toString('base64url').slice(1)}`;

  const configs = plain.map((address, id) => {
    const listeners = `PLAINTEXT://${address}${protocol ? `,SECURE://${secure[id]}` : ''}`;
    const settings = {
      'process.roles': 'broker,controller',
      'node.id': id,
      'controller.quorum.voters': controllers.map((controller, i) => `${i}@${controller}`).join(','),
      'controller.listener.names': 'CONTROLLER',
      listeners: `${listeners},CONTROLLER://${controllers[id]}`,
      'advertised.listeners': listeners,
      'listener.security.protocol.map': `PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:${protocol ?? 'SSL'}`,
      'log.dirs': join(directory, `data-${id}`),
      'offsets.topic.replication.factor': count,
      'offsets.topic.num.partitions': 2,
      'transaction.state.log.replication.factor': count,
      'transaction.state.log.min.isr': Math.min(count, 2),
      'transaction.state.log.num.partitions': 2,
      'group.initial.rebalance.delay.ms': 0,
      'group.min.session.timeout.ms': 1000,
      'log.cleaner.dedupe.buffer.size': 8 << 20,
      ...properties,
    };
    const file = join(directory, `server-${id}.properties`);
    const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
    writeFileSync(file, lines.join(''));
    return file;
  });

  const nodes = configs.map((config, id) =>
    daemon({
      command: 'java',
      args: [...jvm, 'kafka.Kafka', config],
      logFile: join(directory, `server-${id}.log`),
      ready: 'Kafka Server started',
      // The data is thrown away, so a clean shutdown would only cost time.
      stopSignal: 'SIGKILL',
    }),
  );
  const stop = async () => {
    await Promise.all(nodes.map((node) => node.stop()));
    rmSync(directory, { recursive: true, force: true });
  };
  try {
    const format = ['kafka.tools.StorageTool', 'format', '-t', clusterId, ...formatArgs, '-c'];
    await Promise.all(configs.map((config) => run('java', [...jvm, ...format, config])));
    await Promise.all(nodes.map((node) => node.start()));
  } catch (error) {
    await stop();
    throw error;
  }
  return { brokers: plain.join(','), secureBrokers: secure.join(','), nodes, stop };
}
