// What the reading verbs share: their options, and the choice between a running server and a file.
import { type Command, Option } from 'commander';
import { type Call, Connection, clusterPath } from '../client/connection.ts';
import type { Cluster } from '../cluster/cluster.ts';

export interface ReadingOptions {
  json?: boolean;
  cluster?: string;
  at?: string;
  from?: string;
}

export const clusterOption = (meaning = 'the cluster (default: "default")') =>
  new Option('--cluster <name>', meaning).env('ALLOT_CLUSTER');

export function withReadingOptions(command: Command, clusterMeaning?: string): Command {
  return command
    .option('--json', 'print JSON')
    .addOption(clusterOption(clusterMeaning))
    .option('--at <position|time>', 'as it was at a ledger position, or at a time such as 2030-01-01T03:00:00Z')
    .option('--from <file>', 'work offline, on events or an exported ledger; "-" is standard input');
}

/** Where the running server is. An empty variable counts as unset. */
export const serverOptions = () => ({
  url: process.env.ALLOT_URL || undefined,
  token: process.env.ALLOT_TOKEN || undefined,
});

/** For the verbs that can do without a server. */
export const usesKafka = () => Boolean(process.env.KAFKA_BROKERS) && !serverOptions().url;

export const connect = () => new Connection(serverOptions());

/**
 * One answer from either source. With `--from`, `offline` works it out from a cluster that is its own to change.
 * Otherwise the server does, at `/v1/clusters/{cluster}/{path}`.
 */
export async function ask<T>(
  { cluster, at, from }: ReadingOptions,
  { path, query, body }: Call & { path: string },
  offline: (cluster: Cluster) => T | Promise<T>,
): Promise<T> {
  if (from === undefined) {
    return connect().json<T>(clusterPath(cluster || 'default', path), { query: { ...query, at }, body });
  }
  const { clusterFrom } = await import('./offline.ts');
  return offline(await clusterFrom(from, { cluster, at }));
}
