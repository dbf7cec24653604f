// The built command line as child processes, which end with the test.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished, vi } from 'vitest';
import { freePorts } from '../../scripts/services/daemon.mjs';

export const until = (condition, timeout = 90_000) => vi.waitUntil(condition, { timeout, interval: 100 });

/** One role's process, which can be ended and started again on the same port. */
export async function role(verb, environment, args = []) {
  const [port] = await freePorts(1);
  const url = `http://127.0.0.1:${port}`;
  const env = { ...process.env, ...environment, ALLOT_HEALTH_PORT: verb === 'serve' ? '' : String(port) };
  const argv = ['dist/allot.js', verb, ...args, ...(verb === 'serve' ? ['--port', String(port)] : [])];
  const self = {
    url,
    log: '',
    start() {
      self.child = spawn(process.execPath, argv, { env, stdio: ['ignore', 'ignore', 'pipe'] });
      self.child.stderr.on('data', (text) => (self.log += text));
      self.exited = once(self.child, 'close').then(([code]) => code);
      return self;
    },
    end(signal) {
      self.child.kill(signal);
      return self.exited;
    },
    /** Throws if it has exited unasked. */
    async isReady() {
      if (self.child.exitCode !== null) throw new Error(`allot ${verb} exited:\n${self.log.slice(-3000)}`);
      return fetch(`${url}/healthz`).then(
        ({ ok }) => ok,
        () => false,
      );
    },
    metrics: async () => (await fetch(`${url}/metrics`)).text(),
  };
  onTestFinished(() => self.end('SIGKILL'));
  return self.start();
}

/** The receipts, or nothing if the API could not give them. */
export async function post(url, events) {
  const headers = { 'content-type': 'application/cloudevents-batch+json' };
  const request = { method: 'POST', headers, body: JSON.stringify(events) };
  const answer = await fetch(`${url}/v1/events`, request)
    .then((response) => response.json())
    .catch(() => undefined);
  return Array.isArray(answer) ? answer : undefined;
}
