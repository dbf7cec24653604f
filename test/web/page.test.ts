import { beforeAll, expect, test } from 'vitest';
import { pass, story, textOf } from '../audit/ledgers.ts';
import { allot, scratchDirectory, startServe } from '../support/serve.ts';
import { visit, withChromium } from './browser.ts';

const [READER, PUBLISHER] = ['reader-secret-0123456789', 'publisher-secret-0123456789'];
const MARKUP = '<img src=x onerror=alert(1)>"\'&amp;';
const patiently = { timeout: 30_000 };

/** The story, then a workload that does not fit; a cluster of awkward names; and one of 10,000 nodes. */
function ledger() {
  const author = story();
  author.send('deploy.requested', { workload: 'huge', resources: { cpu: 64 } });
  author.settle();
  pass(author, 1000);
  const odd = { cluster: MARKUP };
  author.send('node.joined', { node: `n${MARKUP}`, zone: MARKUP, capacity: { [MARKUP]: 2 } }, odd);
  author.send('deploy.requested', { workload: MARKUP, replicas: 3, resources: { [MARKUP]: 1 } }, odd);
  const large = { cluster: 'large' };
  for (let i = 0; i < 10_000; i++)
    author.send('node.joined', { node: `n${i}`, zone: `z${i % 2}`, capacity: { cpu: 8 } }, large);
  author.send('node.failed', { node: 'n9998' }, large);
  author.decide();
  return author.worker.drain();
}

withChromium('the web page', () => {
  let server: Awaited<ReturnType<typeof startServe>>;
  let failedAt = 0;

  beforeAll(async () => {
    const [data, entries] = [scratchDirectory(), ledger()];
    failedAt = entries.find(({ entry }) => entry.event?.type === 'node.failed').entry.position;
    await allot(['restore', '-', '--data', data], { input: textOf(entries) });
    server = await startServe({ data, env: { ALLOT_TOKENS: `eve:read:${READER},ops:publish:${PUBLISHER}` } });
  });

  async function signIn(page, token) {
    await page.getByLabel('needs a token').fill(token);
    await page.getByRole('button', { name: 'Open' }).click();
  }

  async function open(query = {}) {
    const page = await visit(`${server.url}/?${new URLSearchParams(query)}`);
    await signIn(page, READER);
    return page;
  }

  const card = (page, node) => page.locator('.node', { has: page.getByRole('heading', { name: node, exact: true }) });
  const shows = (locator, text) => expect.poll(() => locator.innerText(), patiently).toMatch(text);
  const inUrl = (page, key) => expect.poll(() => new URL(page.url()).searchParams.get(key));

  test('is served without a token under a strict policy, and shows nothing until one may read', async () => {
    const policy = (await fetch(server.url)).headers.get('content-security-policy');
    expect(policy).toMatch(/^default-src 'none'/);
    expect(policy).not.toMatch(/unsafe|\*/);
    expect((await fetch(`${server.url}/v1/clusters/default/overview`)).status).toBe(401);
    const page = await visit(server.url);
    await signIn(page, PUBLISHER);
    await shows(page.getByRole('alert'), /read/);
    await signIn(page, READER);
    await shows(card(page, 'n1'), /up/);
    expect(page.url()).not.toContain(READER);
  });

  test('puts problems first, and explains a waiting workload', async () => {
    const page = await open();
    await shows(page.locator('main > :first-child'), /problems.*waiting.*huge/s);
    await page.locator('.problems a', { hasText: 'huge' }).first().click();
    await shows(page.locator('.why'), /n1.*cpu/s);
    await inUrl(page, 'workload').toBe('huge');
  });

  test("tells a replica's story", async () => {
    const page = await open({ at: failedAt + 1 });
    await page.locator('.chip', { hasText: 'starting' }).click();
    await shows(page.locator('aside'), /replica .*move.*node n1 fails, from monitor.*won.*open/s);
  });

  test('scrubs through history, keeps the position in the URL, and comes back to the present', async () => {
    const page = await open();
    await page.getByLabel('Ledger position').fill(`${failedAt}`);
    await shows(card(page, 'n1'), /down/);
    await inUrl(page, 'at').toBe(`${failedAt}`);
    await page.reload();
    await shows(page.locator('.problems'), /n1 is down/);
    await page.getByTitle('One entry back').click();
    await shows(page.locator('.problems'), /No problems/);
    await page.goBack();
    await shows(card(page, 'n1'), /down/);
    await page.getByLabel('Go to a time').fill('2020-01-01 00:00:00 UTC');
    await page.keyboard.press('Enter');
    await shows(card(page, 'n1'), /starting/);
    await page.getByRole('button', { name: 'Go live' }).click();
    await inUrl(page, 'at').toBeNull();
    await shows(page.locator('.problems'), /huge/);
  });

  test('says what exists when its URL names something that does not', async () => {
    await shows((await open({ at: 99_999 })).locator('main'), /outside the history.*from position 1/s);
    await shows((await open({ workload: 'wbe' })).locator('aside'), /did you mean "web"/);
  });

  test('follows the cluster while it is live', async () => {
    const page = await open();
    await shows(card(page, 'n3'), /up/);
    await server.allot(['send', 'node.cordoned', 'node=n3'], { env: { ALLOT_TOKEN: PUBLISHER } });
    await shows(card(page, 'n3'), /cordoned/);
    await shows(page.locator('.story li').first(), /n3 is cordoned.*sent by ops/s);
  });

  test('keeps its name on one line on a phone', async () => {
    const page = await open();
    await shows(card(page, 'n1'), /up/);
    const wide = await page.locator('h1').boundingBox();
    await page.setViewportSize({ width: 380, height: 700 });
    expect((await page.locator('h1').boundingBox()).height).toBe(wide.height);
  });

  test('shows names with markup as text', async () => {
    const page = await open({ cluster: MARKUP });
    await page.locator('.problems a').first().click();
    for (const part of ['select', '.problems', '.zone h3', '.node h4', '.chip', '.gauges', '.why', '.story']) {
      await expect.poll(() => page.locator(part).first().textContent(), patiently).toContain(MARKUP);
    }
    expect(await page.locator('img').count()).toBe(0);
  });

  test('stays small at 10,000 nodes, with those in trouble first and every other within reach', async () => {
    const page = await open({ cluster: 'large' });
    await shows(page.locator('.node').first(), /n9998.*down/s);
    expect(await page.locator('*').count()).toBeLessThan(2000);
    await page.getByRole('link', { name: 'Next' }).first().click();
    await shows(page.locator('.node').first(), /^n22\b/);
    await page
      .locator('canvas')
      .first()
      .click({ position: { x: 100, y: 50 } });
    await inUrl(page, 'node').toMatch(/^n\d+$/);
    await shows(page.locator('.node.chosen'), new RegExp(`^${new URL(page.url()).searchParams.get('node')}\\b`));
    await page.getByLabel('Search').fill('n7777');
    await expect.poll(() => page.locator('.node h4').allInnerTexts(), patiently).toEqual(['n7777']);
  });
});
