/** Input past one of these is refused. They lie well above real use, and docs/limits.md gives them to users. */
export const LIMITS = {
  eventBytes: 256 * 1024,
  payloadBytes: 64 * 1024,
  fileBytes: 256 * 1024 * 1024,
  eventsInFile: 2_000_000,
  /** Reading YAML takes about a hundred times its size in memory. */
  yamlBytes: 4 * 1024 * 1024,
  requestBytes: 8 * 1024 * 1024,
  eventsInRequest: 20_000,
  commandsInPlan: 500_000,
  nesting: 32,
  nameLength: 253,
  textLength: 4096,
  replicas: 100_000,
  index: 2 ** 31 - 1,
  labels: 256,
  rules: 256,
  resourceNames: 64,
  nodesInCluster: 100_000,
  workloadsInCluster: 500_000,
  /** A repeat of an event is recognised among at least this many of its cluster's latest. */
  rememberedEvents: 50_000,
} as const;
