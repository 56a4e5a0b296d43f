import { parseArgs } from 'node:util';
import { runSchedule } from './schedule';
import { JOBS } from './workload';

const { values } = parseArgs({
  options: {
    from: { type: 'string', default: '1' },
    count: { type: 'string', default: '1000' },
    seed: { type: 'string' },
    'no-sweep': { type: 'boolean' },
  },
});
const from = Number(values.seed ?? values.from);
const count = values.seed ? 1 : Number(values.count);

async function main() {
  const totals: Record<string, number> = {};
  let [failures, crashPoints, peak] = [0, 0, 0];
  const attempt = (label: string, ...schedule: Parameters<typeof runSchedule>) =>
    runSchedule(...schedule).catch((error) => {
      failures++;
      console.error(`${label}: ${values.seed ? error.stack : error.message}`);
    });

  for (let seed = from; seed < from + count; seed++) {
    const result = await attempt(`--seed ${seed}`, seed);
    if (!result) continue;
    peak = Math.max(peak, result.peak);
    for (const [name, times] of Object.entries(result.faults)) totals[name] = (totals[name] ?? 0) + times;
  }
  for (const [seed, job] of values.seed || values['no-sweep'] ? [] : Object.keys(JOBS).entries()) {
    const { writes } = await runSchedule(seed, {});
    for (let write = 0; write < writes; write++) {
      for (const when of ['crashBefore', 'crashAfter'] as const) {
        await attempt(`${job}, ${when} write ${write}`, seed, { crashAt: { write, when } });
        crashPoints++;
      }
    }
  }
  console.table(Object.fromEntries(Object.entries(totals).sort()));
  console.log(`${count} random schedules and ${crashPoints} single crashes: ${failures} failed.`);
  console.log(`The busiest 10 s used ${(100 * peak).toFixed(1)}% of a budget.`);
  process.exitCode = failures > 0 ? 1 : 0;
}

void main();
