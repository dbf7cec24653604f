// The web page in Chromium (CHROMIUM, or `chromium` on the PATH) on a large cluster, beside one of 100 nodes.
// Arguments: [NODES]
import { execSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { inTurns, millisOf, report, written } from '../rig/figures.ts';
import { deploys, joins } from '../rig/fleets.ts';
import { serving } from './serving.ts';

const NODES = Number(process.argv[2] ?? 10_000);

/** Three replicas a node. */
const fleet = (nodes) => [...joins(nodes), ...deploys(nodes / 10)];

const executablePath = process.env.CHROMIUM || execSync('command -v chromium', { encoding: 'utf8' }).trim();
const servers = [await serving(fleet(NODES)), await serving(fleet(100))];
const browser = await chromium.launch({ executablePath, args: ['--disable-gpu'] });
const page = await browser.newPage({ viewport: { width: 1280, height: 760 } });

const showsFirst = (node) =>
  page.waitForFunction((name) => document.querySelector('.node h4')?.textContent === name, node);
const open = async ({ url }) => {
  await page.goto(url, { waitUntil: 'commit' });
  await showsFirst('n0');
};

// Playwright's own clicks wait for the page to be still, which takes longer than what is measured.
const ACTIONS = {
  open,
  'turn to the next nodes': async () => {
    await page.evaluate(() => [...document.links].find((link) => link.textContent.includes('Next')).click());
    await showsFirst('n36');
  },
  'search for a node': async () => {
    await page.getByLabel('Search').fill('n99');
    await showsFirst('n99');
  },
  "show a replica's story": async () => {
    await page.evaluate(() => document.querySelector('.chip').click());
    await page.waitForFunction(() => document.querySelector('aside .why'));
  },
};

for (const [name, act] of Object.entries(ACTIONS)) {
  const measures = servers.map((server) => async () => {
    await open(server);
    return millisOf(() => act(server));
  });
  const [large, small] = await inTurns(7, measures);
  report(`${name}, ${written(NODES)} nodes`, large, 'ms', ['100 nodes', small]);
}
await browser.close();
await Promise.all(servers.map((server) => server.stop()));
