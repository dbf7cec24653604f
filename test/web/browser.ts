// Real Chromium, from CHROMIUM or the PATH. Without one the suite is skipped, which CI does not allow.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, describe, expect, onTestFinished } from 'vitest';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const ADVICE = 'install Chromium (`apt-get install chromium`), or set CHROMIUM to the path of one';

const onPath = (process.env.PATH ?? '').split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
const executablePath = process.env.CHROMIUM || onPath.find(existsSync);

let launched: Promise<Browser> | undefined;
afterAll(async () => (await launched)?.close());

export function withChromium(name, suite) {
  if (executablePath) return describe(name, suite);
  if (process.env.CI) throw new Error(`the web page cannot be tested: ${ADVICE}`);
  console.warn(`Skipping "${name}": ${ADVICE}.`);
  return describe.skip(name, suite);
}

/** A fresh tab. The test fails if the page throws, breaks its security policy or asks another host for anything. */
export async function visit(url) {
  launched ??= chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  const page = await (await launched).newPage({ viewport: { width: 1280, height: 760 } });
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}
