// Snapshots in Kafka: the bytes in pieces on one topic, then a record on another that says where they lie.
import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Shelf } from '../ledger/ledger.ts';
import type { Connection } from './connection.ts';
import { OutOfRange, read } from './reader.ts';
import { pieces, type Sender } from './sender.ts';

/** The id tells a snapshot's pieces from those that a deposed writer sent at the same time. */
const listing = z.object({ offset: z.int(), id: z.string(), start: z.int(), next: z.int() });

export function kafkaShelf(connection: Connection, sender: Sender, partition: number): Shelf {
  const bodies = { topic: connection.name('snapshots'), partition };
  const index = { topic: connection.name('snapshot-index'), partition };
  const listings = new Map<number, z.infer<typeof listing>>();
  let indexed = 0;

  async function readIndex(): Promise<void> {
    for await (const { records, next } of read(connection, index, indexed)) {
      for (const { key } of records) {
        const [offset, start, end, id] = String(key).split(':');
        const found = listing.safeParse({ offset: Number(offset), start: Number(start), next: Number(end), id }).data;
        if (found) listings.set(found.offset, found);
      }
      indexed = next;
    }
  }

  return {
    async offsets() {
      await readIndex().catch((error) => {
        if (!(error instanceof OutOfRange)) throw error;
        listings.clear();
        indexed = error.earliest;
        return readIndex();
      });
      return [...listings.keys()].sort((a, b) => a - b);
    },
    async *get(offset) {
      const found = listings.get(offset);
      if (!found) throw new Error(`there is no snapshot at offset ${offset}`);
      for await (const { records, next } of read(connection, bodies, found.start)) {
        for (const { key, value } of records) if (value && String(key) === found.id) yield value;
        if (next >= found.next) return;
      }
    },
    async put(offset, bytes) {
      const id = randomUUID();
      const messages = [...pieces(bytes)].map((value) => ({ partition, key: id, value }));
      const { start, next } = await sender.send(bodies.topic, messages);
      await sender.send(index.topic, [{ partition, key: [offset, start, next, id].join(':'), value: null }]);
    },
  };
}
