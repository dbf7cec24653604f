import manifest from '../../../package.json' with { type: 'json' };
import { embedded, messages } from './messages.ts';

const TOPICS = {
  events: { action: 'receive', summary: 'What happened, and what is wanted. Structured or binary mode.' },
  commands: { action: 'send', summary: 'What executors must do. At least once, and in order.' },
  notices: { action: 'send', summary: 'What became of events and workloads. They need no answer.' },
};

/** The Kafka topics, as allot sees them. */
export function asyncApi() {
  const all = messages();
  const topics = (['events', 'commands', 'notices'] as const).map((name) => ({ name, ...TOPICS[name] }));
  const channel = (name: keyof typeof all) => ({
    address: `{prefix}.${name}`,
    parameters: { prefix: { description: 'KAFKA_TOPIC_PREFIX', default: 'allot' } },
    messages: Object.fromEntries(
      all[name].map(({ type, meaning, schema }) => [
        type,
        {
          name: type,
          summary: meaning,
          payload: embedded(schema, 'draft-7'),
          bindings: { kafka: { key: { type: 'string', description: 'The cluster.' } } },
        },
      ]),
    ),
  });
  return {
    asyncapi: '3.0.0',
    info: { title: 'allot', version: manifest.version, description: manifest.description },
    defaultContentType: 'application/cloudevents+json',
    channels: Object.fromEntries(topics.map(({ name }) => [name, channel(name)])),
    operations: Object.fromEntries(
      topics.map(({ name, action, summary }) => [name, { action, summary, channel: { $ref: `#/channels/${name}` } }]),
    ),
  };
}
