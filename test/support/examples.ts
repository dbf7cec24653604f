import { readdirSync } from 'node:fs';

export const QUICK_START = readdirSync('examples/quickstart')
  .sort()
  .map((name) => `examples/quickstart/${name}`);
