import { testTransform } from 'cdk-table-copy/transform';
import * as splitOrder from '../../transforms/split-order';

const keys = { pk: 'CUSTOMER#a@x.com', sk: 'ORDER#7' };

test('an order becomes itself and one item for each line', async () => {
  const { items } = await testTransform(splitOrder, { ...keys, status: 'PAID', lines: [{ sku: 'A' }, { sku: 'A' }] });
  expect(items).toEqual([
    { ...keys, type: 'order', status: 'PAID', lineCount: 2 },
    { ...keys, sk: 'ORDER#7#LINE#0001', type: 'line', sku: 'A' },
    { ...keys, sk: 'ORDER#7#LINE#0002', type: 'line', sku: 'A' },
  ]);
});

test('an item without lines is copied as it is', async () => {
  expect((await testTransform(splitOrder, keys)).items).toEqual([keys]);
});
