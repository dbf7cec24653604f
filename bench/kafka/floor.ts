// The worker's hops with bare kafkajs and no work: read an event, commit one transaction, then send the commands.
import { setTimeout as sleep } from 'node:timers/promises';
import { many } from '../rig/figures.ts';
import { kafka } from '../rig/servers.ts';

const COMMANDS_A_COMMIT = 1000;

/** Gives a function that times so many copies of a real command through the hops. */
export async function startFloor(site, command) {
  const admin = await site.connect(kafka.admin());
  const topics = ['in', 'ledger', 'out'].map((hop) => ({ topic: site.name(`floor-${hop}`) }));
  await admin.createTopics({ topics, waitForLeaders: false });
  await sleep(1000);
  // With kafkajs's default, one CONCURRENT_TRANSACTIONS would cost 300 ms and flatter allot.
  const retry = { initialRetryTime: 2, retries: 20 };
  const writer = await site.connect(kafka.producer({ transactionalId: site.name('floor'), retry }));
  await site.consume('floor-in', async ([{ data }]) => {
    for (let left = data.count; left > 0; left -= COMMANDS_A_COMMIT) {
      const commands = many(Math.min(left, COMMANDS_A_COMMIT), () => ({ ...command, type: 'floor' }));
      const transaction = await writer.transaction();
      await site.send('floor-ledger', [{ commands }], transaction);
      await transaction.commit();
      await site.send('floor-out', commands);
    }
  });
  await site.consume('floor-out');
  const time = async (count) =>
    (await site.timed([['floor', { count }]], { count, type: 'floor', topic: 'floor-in' })).ms;
  await time(1);
  return time;
}
