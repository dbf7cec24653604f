import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

/** CPU seconds of each process that serves a database. Only a server on this machine, under Linux, has any. */
async function serverTimes(client) {
  const { rows } = await client.query('select pid from pg_stat_activity where datname = current_database()');
  return rows.flatMap(({ pid }) => {
    try {
      const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ');
      return fields[1] === '(postgres)' ? [[pid, (Number(fields[13]) + Number(fields[14])) / 100]] : [];
    } catch {
      return [];
    }
  });
}

/** Seconds by the clock, and of CPU in this process and in the server, which say more on a busy machine. */
export async function metered(url, work) {
  const client = new pg.Client(url);
  await client.connect();
  const before = new Map(await serverTimes(client));
  const after = new Map(before);
  const [began, usage] = [performance.now(), process.cpuUsage()];
  let seconds = 0;
  const done = work().finally(() => {
    seconds = (performance.now() - began) / 1000;
  });
  // A connection may end with the work, and take its count with it.
  while (!seconds) {
    await Promise.race([done, sleep(200)]);
    for (const [pid, time] of await serverTimes(client)) after.set(pid, time);
  }
  await client.end();
  const { user, system } = process.cpuUsage(usage);
  const server = [...after].reduce((sum, [pid, time]) => sum + time - (before.get(pid) ?? 0), 0);
  return { seconds, node: (user + system) / 1e6, server };
}
