export interface KafkaSettings {
  brokers: string[];
  /** Starts the name of every topic, group and transactional id. */
  prefix: string;
  /** How long a silent worker keeps its partitions. */
  sessionTimeoutMs: number;
  /** In PEM. The broker's certificate is always checked, against the system's authorities if there is no `ca`. */
  tls?: { ca?: string; cert?: string; key?: string };
  sasl?: { username: string; password: string } & (
    | { mechanism: 'plain' }
    | { mechanism: 'scram-sha-256' }
    | { mechanism: 'scram-sha-512' }
  );
  /** Lets a worker tell that an actor's name was attached by the API, and not by a publisher. */
  actorKey?: string;
}
