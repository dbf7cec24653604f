import { defineConfig } from 'vitest/config';

const shared = {
  testTimeout: 120_000,
  hookTimeout: 120_000,
  expect: { poll: { timeout: 30_000 } },
  // A test that wants servers asks test/servers/servers.ts; no other may pick them up by accident.
  env: { KAFKA_BROKERS: '', DATABASE_URL: '' },
};

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { ...shared, name: 'alone', include: ['test/**/*.test.ts'], exclude: ['**/*.servers.test.ts'] } },
      {
        test: {
          ...shared,
          name: 'servers',
          include: ['test/**/*.servers.test.ts'],
          globalSetup: 'test/servers/setup.ts',
        },
      },
    ],
  },
});
