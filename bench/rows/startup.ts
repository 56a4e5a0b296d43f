import { runCli } from '../../test/support/run-cli';
import { atMost, type Row } from '../row';
import { trial } from '../trial';

async function medianOfFive(measure: () => Promise<number>) {
  const values: number[] = [];
  while (values.length < 5) values.push(await measure());
  return values.sort((a, b) => a - b)[2];
}

async function helpSeconds() {
  const started = performance.now();
  const { code, stderr } = await runCli(['--help']);
  if (code !== 0) throw new Error(`--help exited with ${code}: ${stderr}`);
  return (performance.now() - started) / 1000;
}

const tenItemSeconds = async () => (await trial({ items: 10, job: {} })).commandSeconds;

export const startupRow: Row = {
  name: 'startup',
  run: async () => [
    atMost('`table-copy local`, 10 items', await medianOfFive(tenItemSeconds), 3, ' s'),
    atMost('`table-copy --help`', await medianOfFive(helpSeconds), 0.2, ' s'),
  ],
};
