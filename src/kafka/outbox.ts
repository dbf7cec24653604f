// The commands and notices topics. The relay's place is a group offset on the ledger topic, where dashboards see it.
import type { Message } from 'kafkajs';
import { isCommandMessage } from '../contract/outgoing.ts';
import type { Outbox } from '../worker/ports.ts';
import { STRUCTURED } from './cloudevents.ts';
import type { Connection } from './connection.ts';
import type { Link } from './link.ts';
import { Sender } from './sender.ts';

/** How a client that is no member of a group commits its offsets. */
const OUTSIDER = { groupGenerationId: -1, memberId: '' };

export function kafkaOutbox(connection: Connection, partition: number): Outbox {
  const sender = new Sender(connection);
  const [topic, groupId] = [connection.name('ledger'), connection.name('relay')];
  const coordinator = async (link: Link) => (await link.cluster(topic)).findGroupCoordinator({ groupId });
  const at = (place: number) => [{ topic, partitions: [{ partition, offset: String(place) }] }];

  return {
    async send(messages) {
      const commands: Message[] = [];
      const notices: Message[] = [];
      for (const message of messages) {
        const record = { partition, key: message.subject, value: JSON.stringify(message), headers: STRUCTURED };
        (isCommandMessage(message) ? commands : notices).push(record);
      }
      if (commands.length > 0) await sender.send(connection.name('commands'), commands);
      if (notices.length > 0) await sender.send(connection.name('notices'), notices);
    },
    place: () =>
      connection.request(async (link) => {
        const { responses } = await (await coordinator(link)).offsetFetch({ groupId, topics: at(0) });
        const place = Number(responses[0]?.partitions[0]?.offset);
        return place >= 0 ? place : undefined;
      }),
    keep: (place) =>
      connection.request(async (link) => {
        await (await coordinator(link)).offsetCommit({ groupId, ...OUTSIDER, topics: at(place) });
      }),
  };
}
