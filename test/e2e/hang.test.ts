import { numbered } from '../support/copy-of';
import { startMemoryDynamo } from '../support/start-dynamo';
import { toWire } from '../support/to-wire';
import { runWith } from './run-with';

let dynamo;
afterEach(() => dynamo.close());

test.each([
  ['an endless loop', true],
  ['a promise that never settles', false],
])('%s stops the run with one sentence, and the error dataset names the item', async (_, loop) => {
  dynamo = await startMemoryDynamo();
  dynamo.createTable({ name: 'source', keys: { pk: 'S', n: 'N' } }, numbered(5000, () => ({ pk: 'all' })).map(toWire));
  dynamo.createTable({ name: 'target', keys: { pk: 'S', n: 'N' } });
  const { code, report, errors } = await runWith(dynamo, { transform: 'hang', args: { loop } }, [
    '--lambda-timeout',
    '7',
  ]);
  expect([code, report.reason]).toEqual([1, expect.stringMatching(/^Transform "hang" hung on an item[^.]*\.$/)]);
  expect(report.scanned).toBeLessThan(1000);
  expect(errors).toMatchObject([{ code: 'TransformTimeout', key: { n: { N: '20' } } }]);
});
