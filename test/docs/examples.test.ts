import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ROUTES } from '../../src/http/routes/all.ts';
import { examplesIn, runExamples } from '../support/docs.ts';
import { launch, scratchDirectory, startServe } from '../support/serve.ts';

test('the examples run as shown', async () => {
  const { url } = await startServe();
  const overHttp = (page) => examplesIn(`docs/${page}.md`).filter(({ code }) => !code.includes('kcat'));
  await Promise.all([
    runExamples([...overHttp('cli'), ...overHttp('limits'), ...overHttp('http')], { ALLOT_URL: url }),
    runExamples([...examplesIn('README.md'), ...examplesIn('docs/placement.md'), ...examplesIn('docs/balancing.md')]),
    startServe().then((other) => runExamples(overHttp('executors'), { ALLOT_URL: other.url })),
  ]);
});

test('each endpoint in the table exists', () => {
  const listed = [...readFileSync('docs/http.md', 'utf8').matchAll(/^\| `((?:GET|POST) \S+)`/gm)].map(([, one]) => one);
  const real = ROUTES.map(({ method, path }) => `${method} ${path.replace(':cluster', '{cluster}')}`);
  expect([listed.length > 5, listed.filter((one) => !real.includes(one))]).toEqual([true, []]);
});

test('the quick start tells its story', async () => {
  const env = { PORT: '0', TMPDIR: scratchDirectory() };
  const { status, stdout, stderr } = await launch(process.execPath, ['scripts/quickstart.mjs'], { env }).done;
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/fence a1.*promote.*move.*retire.*stop.*zone-lost.*zone c is lost.*npx allot explain/s);
});
