// Finds servers for the *.servers.test.ts files: those in the environment, else in Docker, else local ones.
import { Missing } from '../../scripts/services/daemon.mjs';
import { startKafka } from '../../scripts/services/kafka.mjs';
import { startPostgres } from '../../scripts/services/postgres.mjs';

async function obtain(variable, container, local) {
  if (process.env[variable]) return undefined;
  const containers = await import('./containers.ts');
  try {
    return await ((await containers.dockerAnswers()) ? containers[container]() : local());
  } catch (error) {
    if (!(error instanceof Missing) || process.env.CI) throw error;
    console.warn(`\nSkipping the tests that need ${variable}. Set it, or start Docker, or: ${error.message}\n`);
  }
}

export default async function setup(project) {
  const [kafka, postgres] = await Promise.all([
    obtain('KAFKA_BROKERS', 'kafkaContainer', startKafka),
    obtain('DATABASE_URL', 'postgresContainer', startPostgres),
  ]);
  project.provide('brokers', kafka?.brokers ?? process.env.KAFKA_BROKERS);
  project.provide('databaseUrl', postgres?.url ?? process.env.DATABASE_URL);
  return () => Promise.all([kafka?.stop(), postgres?.stop()]);
}
