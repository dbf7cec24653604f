import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const inFolder = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
const PAGES = ['README.md', ...inFolder('docs'), ...inFolder('examples')].filter((path) => path.endsWith('.md'));

const proseOf = (page) => readFileSync(page, 'utf8').replace(/^ *```.*?^ *```/gms, '');

/** As GitHub makes them. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const linksOf = (page) =>
  [...proseOf(page).matchAll(/\]\(([^)]+)\)/g)].map(([, link]) => link).filter((link) => !/^https?:/.test(link));

test.each(PAGES)('every relative link of %s resolves', (page) => {
  const broken = linksOf(page).filter((link) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test('the README leads to every page', () => {
  expect(linksOf('README.md')).toEqual(expect.arrayContaining(PAGES.filter((page) => page.startsWith('docs'))));
});
