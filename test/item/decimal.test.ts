import { decimal, isDecimal, toNumeric } from '../../lib/item/decimal';

const LONG = '1700000000.123456789';

test.each([
  ['0.1', 'number'],
  ['-0', 'number'],
  ['1E-130', 'number'],
  ['9007199254740991', 'number'],
  ['9007199254740992', 'bigint'],
  ['1.23e+40', 'bigint'],
  ['-9007199254740998.25', 'decimal'],
  [LONG, 'decimal'],
])('%s is decoded as a %s', (text, kind) => {
  const value = toNumeric(text);
  expect(isDecimal(value) ? 'decimal' : typeof value).toBe(kind);
});

test.each([
  ['+', (n) => n + 1],
  ['*', (n) => n * 2],
  ['<', (n) => n < 2],
  ['Number', Number],
  ['Math.round', Math.round],
  ['toNumber', (n) => n.toNumber()],
  ['JSON.stringify', JSON.stringify],
  ['structuredClone', (n) => structuredClone({ n })],
  ['a division that does not end', (n) => n.dividedBy(7)],
  ['a division by zero', (n) => n.dividedBy(0, 2)],
  ['a sum of more than 1,000 digits', (n) => n.plus('1e2000')],
  ['a product of more than 1,000 digits', (n) => n.times('7'.repeat(999))],
  ['an operand that has lost digits', (n) => n.plus(2 ** 60)],
  ['an operand that is no number', (n) => n.plus(undefined)],
])('%s throws rather than round', (_, use) => expect(() => use(decimal(LONG))).toThrow());

test.each([
  [decimal(LONG).plus(1), '1700000001.123456789'],
  [decimal(0.1).plus(0.2), '0.3'],
  [decimal(LONG).minus(1700000000n), '0.123456789'],
  [decimal(1).dividedBy(8), '0.125'],
  [decimal(2).dividedBy(3, 4), '0.6667'],
  [decimal('-1.005').round(2), '-1.01'],
])('arithmetic gives exactly %s', (value, text) => expect(`${value}`).toBe(text));
