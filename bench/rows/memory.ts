import { mixed, tiny } from '../items';
import { atMost, show, type Row } from '../row';
import { FLAT_OUT, trial, type Setup } from '../trial';

const LIMIT_MB = 256;
/** The garbage collector alone moves the peak by this much from run to run. */
const FLAT = 1.25;

/** A worker's peak on a table of `items` and on one ten times as large, each a single segment. */
function memoryRow(name: string, items: number, setup: (items: number) => Partial<Setup>): Row {
  return {
    name,
    async run(scale) {
      const sizes = [1, 10].map((times) => times * Math.ceil(items * scale));
      const peaks: number[] = [];
      for (const size of sizes) {
        const { job, ...tables } = setup(size);
        const outcome = await trial({
          items: size,
          ...tables,
          ownProcess: true,
          job: { ...FLAT_OUT, segments: 1, ...job },
        });
        peaks.push(outcome.workerMb);
      }
      return [
        ...sizes.map((size, n) => atMost(`a worker's peak, ${show(size)} items`, peaks[n], LIMIT_MB, ' MB')),
        atMost('larger ÷ smaller', peaks[1] / peaks[0], FLAT),
      ];
    },
  };
}

export const memoryRows: Row[] = [
  memoryRow('memory-orders', 30_000, () => ({ job: { transform: 'set-field' } })),
  memoryRow('memory-mixed-sizes', 1500, () => ({ shape: mixed })),
  memoryRow('memory-fan-out', 60, (items) => ({ job: { transform: 'fan-out' }, expected: items * 1000 })),
  memoryRow('memory-collisions-prune', 100_000, () => ({
    shape: tiny,
    existing: (n) => (n % 20 === 0 ? tiny(n) : undefined),
    job: { transform: 'rekey', prune: true },
  })),
];
