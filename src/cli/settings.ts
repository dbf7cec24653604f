// Every setting of the long-running processes, read from the environment and checked at start.
import { readFileSync } from 'node:fs';
import * as z from 'zod';
import type { KafkaSettings } from '../kafka/settings.ts';
import { SetupError } from '../ledger/ledger.ts';

const SASL_MECHANISMS = ['plain', 'scram-sha-256', 'scram-sha-512'] as const;
const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'] as const;

const oneOf = <const T extends readonly string[]>(values: T) =>
  z
    .string()
    .toLowerCase()
    .pipe(z.enum(values, `must be one of ${values.join(', ')}`));

const whole = (min: number, max: number) => {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.coerce.number(error).int(error).min(min, error).max(max, error);
};

const fileText = z.string().transform((path, context) => {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    context.addIssue('must be the path of a file that can be read');
    return z.NEVER;
  }
});

// No message quotes a value, since a misplaced one may be a secret.
const variables = z.object({
  KAFKA_BROKERS: z
    .string()
    .transform((list) => list.split(',').map((broker) => broker.trim()))
    .refine(
      (brokers) => brokers.every((broker) => /^[\w.-]+:\d{1,5}$/.test(broker)),
      'must be host:port, or several with commas between, such as kafka-1:9092,kafka-2:9092',
    )
    .optional(),
  KAFKA_TOPIC_PREFIX: z
    .string()
    .regex(/^[\w.-]{1,200}$/, 'may hold only letters, digits, ".", "_" and "-"')
    .default('allot'),
  KAFKA_SESSION_TIMEOUT_MS: whole(1000, 300_000).default(10_000),
  KAFKA_TLS: z.stringbool('must be true or false').optional(),
  KAFKA_TLS_CA_FILE: fileText.optional(),
  KAFKA_TLS_CERT_FILE: fileText.optional(),
  KAFKA_TLS_KEY_FILE: fileText.optional(),
  KAFKA_SASL_MECHANISM: oneOf(SASL_MECHANISMS).optional(),
  KAFKA_SASL_USERNAME: z.string().optional(),
  KAFKA_SASL_PASSWORD: z.string().optional(),
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'must look like postgres://user:password@host:5432/database')
    .optional(),
  ALLOT_ACTOR_KEY: z.string().min(16, 'must have at least 16 characters').optional(),
  ALLOT_TOKENS: z.string().optional(),
  ALLOT_TOKENS_FILE: fileText.optional(),
  ALLOT_REQUESTS_PER_SECOND: whole(1, 1_000_000).default(10_000),
  ALLOT_SQL_TIMEOUT_MS: whole(100, 3_600_000).optional(),
  ALLOT_HEALTH_HOST: z.string().default('127.0.0.1'),
  ALLOT_HEALTH_PORT: whole(0, 65_535).optional(),
  LOG_LEVEL: oneOf(LOG_LEVELS).default('info'),
});

type Variables = z.infer<typeof variables>;

export interface Settings {
  kafka?: KafkaSettings;
  databaseUrl?: string;
  /** Where a worker or projector answers for its health and metrics. Without a port it does not. */
  health: { host: string; port?: number };
  /** `tokens` is their list as it was given. */
  api: { tokens?: string; requestsPerSecond: number; queryTimeoutMs?: number };
  logLevel: string;
}

function tlsOf(given: Variables): KafkaSettings['tls'] {
  const { KAFKA_TLS: wanted, KAFKA_TLS_CA_FILE: ca, KAFKA_TLS_CERT_FILE: cert, KAFKA_TLS_KEY_FILE: key } = given;
  const hasFiles = ca !== undefined || cert !== undefined;
  if ((cert === undefined) !== (key === undefined)) {
    throw new SetupError('KAFKA_TLS_CERT_FILE and KAFKA_TLS_KEY_FILE must be set together');
  }
  if (wanted === false && hasFiles) throw new SetupError('KAFKA_TLS is false, but a KAFKA_TLS_*_FILE is set');
  // Credentials cross the network in the clear only where someone has said so.
  return (wanted ?? (hasFiles || given.KAFKA_SASL_MECHANISM !== undefined)) ? { ca, cert, key } : undefined;
}

function saslOf(given: Variables): KafkaSettings['sasl'] {
  const { KAFKA_SASL_MECHANISM: mechanism, KAFKA_SASL_USERNAME: username, KAFKA_SASL_PASSWORD: password } = given;
  if (mechanism && username && password) return { mechanism, username, password };
  if (!mechanism && !username && !password) return undefined;
  throw new SetupError('KAFKA_SASL_MECHANISM, KAFKA_SASL_USERNAME and KAFKA_SASL_PASSWORD must be set together');
}

/** An empty variable counts as unset. */
export function readSettings(environment: NodeJS.ProcessEnv = process.env): Settings {
  const parsed = variables.safeParse(Object.fromEntries(Object.entries(environment).filter(([, value]) => value)));
  if (!parsed.success) {
    throw new SetupError(parsed.error.issues.map(({ path, message }) => `${String(path[0])} ${message}`).join('\n'));
  }
  const given = parsed.data;
  const tokens = [given.ALLOT_TOKENS, given.ALLOT_TOKENS_FILE].filter((list) => list !== undefined);
  return {
    kafka: given.KAFKA_BROKERS && {
      brokers: given.KAFKA_BROKERS,
      prefix: given.KAFKA_TOPIC_PREFIX,
      sessionTimeoutMs: given.KAFKA_SESSION_TIMEOUT_MS,
      tls: tlsOf(given),
      sasl: saslOf(given),
      actorKey: given.ALLOT_ACTOR_KEY,
    },
    databaseUrl: given.DATABASE_URL,
    health: { host: given.ALLOT_HEALTH_HOST, port: given.ALLOT_HEALTH_PORT },
    api: {
      tokens: tokens.length > 0 ? tokens.join('\n') : undefined,
      requestsPerSecond: given.ALLOT_REQUESTS_PER_SECOND,
      queryTimeoutMs: given.ALLOT_SQL_TIMEOUT_MS,
    },
    logLevel: given.LOG_LEVEL,
  };
}

/** For a verb that cannot do without a setting. */
export function required<T>(setting: T | undefined, variable: string, verb: string): T {
  if (setting !== undefined) return setting;
  throw new SetupError(`allot ${verb} needs ${variable}; \`allot serve\` runs with no servers at all`);
}
