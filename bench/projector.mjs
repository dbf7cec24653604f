// The projector beside a bare `unnest` floor, and reads of the past on a long history beside a tenth of it.
// Usage: DATABASE_URL=... node bench/projector.mjs [filling | churning | embedded | past] [ENTRIES]
// It makes and drops databases of its own on that server. Build first. RUNS sets how often a speed is measured.
import { build } from 'esbuild';

const outfile = new URL('../dist/bench-projector.js', import.meta.url);
await build({
  entryPoints: [new URL('projector/main.ts', import.meta.url).pathname],
  outfile: outfile.pathname,
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
});
await import(outfile);
