// How `publish`, `send` and `exec` reach allot: at ALLOT_URL, else through Kafka if that is set, else on this machine.
import { AllotClient } from '../client/client.ts';
import type { Desk } from '../client/desk.ts';
import { serverOptions, usesKafka } from './reading.ts';

export async function withDesk<T>(cluster: string | undefined, use: (desk: Desk) => Promise<T>): Promise<T> {
  const name = cluster || 'default';
  if (!usesKafka()) return use(new AllotClient({ ...serverOptions(), cluster: name }));
  const desk = await (await import('./kafka-desk.ts')).openKafkaDesk(name);
  return use(desk).finally(desk.close);
}
