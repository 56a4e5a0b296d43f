import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';

const ROOT = join(__dirname, '../..');
const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((file) => `docs/${file}`)].filter((file) =>
  file.endsWith('.md'),
);

const prose = (file) => readFileSync(file, 'utf8').replace(/```[^]*?```/g, '');

/** A page's headings, as GitHub spells them in a link. */
const anchors = (file) =>
  [...prose(file).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(PAGES)('every relative link and anchor in %s resolves', (page) => {
  const here = join(ROOT, page);
  const links = [...prose(here).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);
  const broken = links.filter((link) => {
    const [path, anchor] = link.split('#');
    const file = path ? join(dirname(here), path) : here;
    return !existsSync(file) || (anchor && !anchors(file).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test('the README links every page', () => {
  const readme = prose(join(ROOT, 'README.md'));
  expect(PAGES.slice(1).filter((page) => !readme.includes(`(${page})`))).toEqual([]);
});
