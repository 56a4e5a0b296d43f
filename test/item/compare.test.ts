import { differingPaths, sameItem } from '../../lib/item/compare';
import { fingerprint, hashText } from '../../lib/item/fingerprint';

const S = (text) => ({ S: text });

test('values that look alike are all different', () => {
  const values = [
    ...[S(''), S('1'), S('1\0'), S('MQ=='), { N: '1' }, { N: '-1' }, { B: 'MQ==' }, { B: '' }, { NULL: true }],
    ...[{ BOOL: true }, { BOOL: false }, { SS: ['1'] }, { NS: ['1'] }, { SS: ['a', 'b'] }, { SS: ['ab'] }],
    ...[[], [S('1')], [S('a'), S('b')], [S('b'), S('a')], [{ L: [S('a')] }, S('b')], [{ L: [S('a'), S('b')] }]].map(
      (L) => ({ L }),
    ),
    ...[{}, { a: S('1'), b: S('2') }, { a: S('2'), b: S('1') }, { ab: S('c') }, { a: S('bc') }].map((M) => ({ M })),
  ].map((v) => ({ v }));
  expect(new Set(values.map(fingerprint)).size).toBe(values.length);
  expect(values.flatMap((a) => values.filter((b) => sameItem(a, b)))).toEqual(values);
});

test('differing paths lead into maps and lists, and stop at twenty', () => {
  const a = { m: { M: { 'a.b': S('1'), l: { L: [S('1'), S('2')] } } }, gone: S('') };
  const b = { m: { M: { 'a.b': S('2'), l: { L: [S('1'), S('3')] } } }, constructor: S('') };
  expect(differingPaths(a, b)).toEqual(['m["a.b"]', 'm.l[1]', 'gone', 'constructor']);
  expect(differingPaths({}, Object.fromEntries(Array.from({ length: 99 }, (_, i) => [i, S('')])))).toHaveLength(20);
});

test.each([
  ['key texts', (i) => hashText(`CUSTOMER#${i}`)],
  ['items', (i) => fingerprint({ a: { N: `${i % 300}` }, b: { N: `${Math.floor(i / 300)}` } })],
])('hashes of similar %s are distinct and evenly spread in every byte', (_, hash) => {
  const hashes = Array.from({ length: 51_200 }, (_, i) => hash(i));
  expect(new Set(hashes).size).toBe(hashes.length);
  for (let at = 0; at < 16; at += 2) {
    const counts = new Array(256).fill(0);
    for (const text of hashes) counts[parseInt(text.slice(at, at + 2), 16)]++;
    expect([Math.min(...counts) > 130, Math.max(...counts) < 270]).toEqual([true, true]);
  }
});

test('hashes stay as stored files hold them', () => {
  expect([hashText('key'), fingerprint({ pk: S('key'), n: { NS: ['1', '2'] } })]).toEqual([
    '47cea3443f3c931d',
    '064888bcbca2cb14',
  ]);
});
