import { join } from 'node:path';
import { runNode } from '../support/run-cli';

const bench = (...args) => runNode([join(__dirname, '../../bench/run.js'), ...args]);

test.each([
  ['mode-prune', /writes in the fullest 10 s \| [\d.]+%/],
  ['memory-orders', /500 items \| [\d.]+ MB/],
])('the row %s measures a real run', async (row, figure) => {
  expect((await bench(row, '--scale', '0.002')).stdout).toMatch(figure);
});

test('an unknown row is refused with the nearest name', async () => {
  const { code, stderr } = await bench('even-10s');
  expect([code, stderr]).toEqual([1, expect.stringContaining('"even-10ms"')]);
});
