// Starts a throw-away Kafka and PostgreSQL on loopback, prints their settings, and stops them when it is stopped.
import { Missing } from './services/daemon.mjs';
import { startKafka } from './services/kafka.mjs';
import { startPostgres } from './services/postgres.mjs';

const stopped = new Promise((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
});

console.error('Starting Kafka and PostgreSQL. The first run fetches Kafka from Maven Central.');
const results = await Promise.allSettled([startKafka(), startPostgres()]);
const [kafka, postgres] = results.map((result) => result.value);
if (kafka && postgres) {
  console.log(`KAFKA_BROKERS=${kafka.brokers}\nDATABASE_URL=${postgres.url}`);
  console.error('Ready. Ctrl-C stops both and deletes their data.');
  await stopped;
} else {
  for (const { reason } of results) if (reason) console.error(reason instanceof Missing ? reason.message : reason);
  process.exitCode = 1;
}
await Promise.all([kafka?.stop(), postgres?.stop()]);
