// Topics of allot's, with a plain kafkajs publisher and reader on them.
import { cloudEvent } from '../rig/fleets.ts';
import { start } from '../rig/processes.ts';
import { kafka, withServers } from '../rig/servers.ts';

const EVENTS_A_SEND = 2000;

class Site {
  published = 0;
  readonly #environment;
  readonly #producer = kafka.producer();
  readonly #endings = [];
  readonly #watchers = new Set();

  constructor(environment) {
    this.#environment = environment;
  }

  name(suffix) {
    return `${this.#environment.KAFKA_TOPIC_PREFIX}.${suffix}`;
  }

  async connect(client = this.#producer) {
    this.#endings.push(() => client.disconnect());
    await client.connect();
    return client;
  }

  async start(verb) {
    const started = await start(verb, this.#environment);
    this.#endings.push(started.stop);
    return started;
  }

  async send(topic, values, producer = this.#producer) {
    for (let from = 0; from < values.length; from += EVENTS_A_SEND) {
      const messages = values
        .slice(from, from + EVENTS_A_SEND)
        .map((value) => ({ key: value.subject, value: JSON.stringify(value) }));
      await producer.send({ topic: this.name(topic), messages });
    }
  }

  publish(events, topic = 'events') {
    this.published += events.length;
    return this.send(topic, events.map(cloudEvent));
  }

  answer(commands) {
    return this.publish(commands.map(({ id, subject }) => ['command.succeeded', { command: id }, subject]));
  }

  /** Without a handler, the topic's messages are those that `timed` waits for. */
  async consume(topic, handle = (messages) => this.#show(messages)) {
    const consumer = await this.connect(kafka.consumer({ groupId: this.name(`bench.${topic}`), maxWaitTimeInMs: 500 }));
    await consumer.subscribe({ topic: this.name(topic), fromBeginning: true });
    const parsed = ({ messages }) => messages.map(({ value }) => JSON.parse(value));
    await consumer.run({ autoCommit: false, eachBatch: async ({ batch }) => handle(parsed(batch)) });
  }

  /** The time from publishing the events until `count` messages of a type and a cluster have been read. */
  timed(events, { count, type, cluster = 'default', topic = 'events' }) {
    const [began, seen] = [performance.now(), []];
    return new Promise((resolve, reject) => {
      const watch = (message) => {
        if (message.type !== type || message.subject !== cluster || seen.push(message) < count) return;
        this.#watchers.delete(watch);
        resolve({ ms: performance.now() - began, seen });
      };
      this.#watchers.add(watch);
      this.publish(events, topic).catch(reject);
    });
  }

  /** How long a second, small cluster takes to turn a deploy into its command. */
  async probe() {
    const events = [
      ['node.joined', { node: 'n', capacity: {} }, 'small'],
      ['deploy.requested', { workload: `w${this.published}` }, 'small'],
    ];
    return (await this.timed(events, { count: 1, type: 'start', cluster: 'small' })).ms;
  }

  async close() {
    await Promise.all(this.#endings.map((end) => end()));
  }

  #show(messages) {
    for (const message of messages) for (const watch of this.#watchers) watch(message);
  }
}

export const withSite = (work) =>
  withServers(async (environment) => {
    const site = new Site(environment);
    await site.connect();
    return work(site).finally(() => site.close());
  });

/** A worker and a projector, with `timed` reading the commands. `rest` waits until both have done all there is. */
export async function startLoop(site) {
  const [worker, projector] = [await site.start('worker'), await site.start('projector')];
  await site.consume('commands');
  async function rest() {
    await site.probe();
    await worker.rest();
    await projector.rest();
  }
  return { worker, rest };
}
