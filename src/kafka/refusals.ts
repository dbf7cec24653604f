// Tells the errors that only an operator can mend from those that pass. kafkajs wraps most errors and keeps only their
// words, so the words are what is looked at.
import { SetupError } from '../ledger/ledger.ts';
import type { KafkaSettings } from './settings.ts';

/** What to look at, for refusals that no retry cures. The first that matches counts. */
const MENDS: [RegExp, string | undefined][] = [
  [/certificate|altnames|SSL routines/i, 'check KAFKA_TLS_CA_FILE, the client certificate and the broker names'],
  // A connection that breaks during a login is reported as "authentication failed" too, and is only an outage.
  [/Closed connection|Connection (error|timeout|closed)|Not connected|timed out/, undefined],
  [/SASL|authentication/i, 'check KAFKA_SASL_MECHANISM, KAFKA_SASL_USERNAME and KAFKA_SASL_PASSWORD'],
  [/not authorized|authorization failed/i, 'docs/running.md lists the ACLs that each role needs'],
  [/session timeout is not within/, 'change KAFKA_SESSION_TIMEOUT_MS'],
  [/larger than the max message size/, "raise max.message.bytes on allot's topics, to 1048588 at least"],
];

const isFromKafka = (error: unknown): error is Error => error instanceof Error && error.name.startsWith('KafkaJS');

/** The error as a `SetupError`, if Kafka refused us for good. */
export function refusal(error: unknown): SetupError | undefined {
  if (error instanceof SetupError) return error;
  if (!isFromKafka(error)) return undefined;
  const mend = MENDS.find(([pattern]) => pattern.test(error.message))?.[1];
  return mend ? new SetupError(`Kafka: ${error.message.trim().replace(/\.$/, '')}; ${mend}`) : undefined;
}

export function rethrow(error: unknown): never {
  throw refusal(error) ?? error;
}

/** Brokers that have never answered are more likely misnamed than down. */
export function failureAtStart(error: unknown, { brokers, tls }: KafkaSettings): unknown {
  if (!isFromKafka(error)) return error;
  const hint = `check KAFKA_BROKERS, and that the listener there ${tls ? 'speaks TLS' : 'needs neither TLS nor SASL'}`;
  return new SetupError(`cannot use Kafka at ${brokers.join(',')}: ${error.message}; ${hint}`);
}
