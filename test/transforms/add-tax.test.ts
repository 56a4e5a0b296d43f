import { testTransform } from 'cdk-table-copy/transform';
import * as addTax from '../../transforms/add-tax';

test('adds the tax and the total', async () => {
  const { items } = await testTransform(addTax, { pk: 'a', subtotal: 19.99 }, { args: { taxRate: 0.2 } });
  expect(items).toEqual([{ pk: 'a', subtotal: 19.99, tax: 4, total: 23.99 }]);
});

test.each([
  [5_000, { status: 'copied', metrics: {} }],
  [5_000.05, { status: 'copied', metrics: { taxAbove1000: 1 } }],
  [-1, { status: 'rejected', items: [], errors: [{ code: 'NegativeSubtotal', message: 'subtotal is below 0' }] }],
  ['12', { status: 'failed', errors: [expect.objectContaining({ code: 'OutputSchema' })] }],
  [undefined, { status: 'failed' }],
])('a subtotal of %p gives %j', async (subtotal, expected) => {
  const result = await testTransform(addTax, { pk: 'a', subtotal }, { args: { taxRate: 0.2 } });
  expect(result).toEqual({ ...result, ...expected });
});

test.each([{}, { taxRate: 20 }, { taxRate: 0.2, currency: 'EUR' }])('refuses the args %j', async (args) => {
  await expect(testTransform(addTax, { pk: 'a' }, { args })).rejects.toMatchObject({ code: 'BadArgs' });
});
