// Bundles the command line into dist/, one chunk for each group of verbs, so that a verb loads only what it uses.
import { readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

// These are on the path of every verb, and load several times faster from a bundle than from node_modules.
const BUNDLED = ['zod', 'tinyqueue', 'fastest-levenshtein'];
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: {
    allot: 'src/cli/main.ts',
    client: 'src/client/index.ts',
    'projector-thread': 'src/projector/thread/main.ts',
  },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  sourcemap: 'linked',
  sourcesContent: false,
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  logLevel: 'warning',
});

await build({
  entryPoints: {
    page: 'src/web/page/app.tsx',
    style: 'src/web/page/style.css',
    index: 'src/web/page/index.html',
    icon: 'src/web/page/icon.svg',
  },
  outdir: 'dist/web',
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  format: 'esm',
  minify: true,
  logLevel: 'warning',
});
