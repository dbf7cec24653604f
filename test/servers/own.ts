import { spawnSync } from 'node:child_process';
import { Missing } from '../../scripts/services/daemon.mjs';

/** For a test that must restart or configure a server, and so starts its own. Outside CI it may be skipped. */
export async function ownServer(context, start) {
  const server = await start().catch((error) => {
    if (error instanceof Missing && !process.env.CI) context.skip(error.message);
    throw error;
  });
  context.onTestFinished(server.stop);
  return server;
}

/** Outside CI, a test whose program is not installed says so and is skipped. */
export function needs(context, program) {
  const isMissing = spawnSync(program, ['-h']).error?.code === 'ENOENT';
  if (isMissing && !process.env.CI) context.skip(`it needs the program ${program}`);
}
