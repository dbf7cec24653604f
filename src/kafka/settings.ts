export interface KafkaSettings {
  brokers: string[];
  /** Starts the name of every topic, group and transactional id. */
  prefix: string;
  /** How long a silent worker keeps its partitions. */
  sessionTimeoutMs: number;
  /** In PEM. The broker's certificate is always checked, against the system's authorities if there is no `ca`. */
  tls?: { ca?: string; cert?: string; key?: string };
  sasl?: { mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512'; username: string; password: string };
  /** Lets a worker tell that an actor's name was attached by the API, and not by a publisher. */
  actorKey?: string;
}
