// A server process that can be stopped, killed and started again on the same files.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const START_TIMEOUT_MS = 180_000;

/** A program that a server needs is not installed. The message says how to get it. */
export class Missing extends Error {}

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** `ready` is what the server prints once it answers; `stopSignal` shuts it down. */
export function daemon({ command, args, options, logFile, ready, stopSignal }) {
  let child;
  const running = () => child !== undefined && child.exitCode === null && child.signalCode === null;
  const reap = () => child.kill(stopSignal);

  return {
    async start() {
      const log = openSync(logFile, 'w');
      child = spawn(command, args, { ...options, stdio: ['ignore', log, log] });
      closeSync(log);
      process.once('exit', reap);
      await once(child, 'spawn');
      for (const deadline = Date.now() + START_TIMEOUT_MS; ; await sleep(100)) {
        const output = readFileSync(logFile, 'utf8');
        if (output.includes(ready)) return;
        if (!running() || Date.now() > deadline) throw new Error(`${command} did not start:\n${output.slice(-4000)}`);
      }
    },
    async stop(signal = stopSignal) {
      process.off('exit', reap);
      if (!running()) return;
      child.kill(signal);
      await once(child, 'exit');
    },
  };
}
