// Planning a rebalance of a large cluster, beside the same for a tenth of it.
// Usage: node bench/balance.mjs [stateless | mirrored] [REPLICAS]
import { build } from 'esbuild';

const outfile = new URL('../dist/bench-balance.js', import.meta.url);
await build({
  entryPoints: [new URL('balance/main.ts', import.meta.url).pathname],
  outfile: outfile.pathname,
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
});
await import(outfile);
