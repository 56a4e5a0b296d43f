import type { Reader } from '../../budget/reader';
import { Refusal, quote } from '../../job/refusal';
import { Sampler } from '../../run/sampler';
import type { Outcome, TransformRunner } from '../../transform/outcome';
import type { Turn } from '../turn';

const SUSPICIOUS_RUN = 200;
const PROBE_ITEMS = 100;

/** Halts the run when the transform hangs, or fails on everything. */
export function earlyStop({ run, tally }: Turn, source: Reader, runner: TransformRunner) {
  const subject = `Transform ${quote(run.job.transform)}`;
  let inARow = 0;
  let limit = Math.max(SUSPICIOUS_RUN, run.job.toleratedFailures + 1);

  /** Bad items often lie together, as one tenant's do, so it takes a look at the rest of the table to be sure. */
  async function failsEverywhere(): Promise<boolean> {
    const sampler = new Sampler(source, () => tally.sourceRead);
    await sampler.growTo(PROBE_ITEMS);
    for (let rest = sampler.items; rest.length > 0; ) {
      const outcomes = await runner.run(rest);
      if (outcomes.some((outcome) => !outcome.failure)) return false;
      checkHang(outcomes);
      rest = rest.slice(outcomes.length);
    }
    return true;
  }

  function checkHang(outcomes: Outcome[]): void {
    if (outcomes.some(({ failure }) => failure?.code === 'TransformTimeout')) {
      throw new Refusal('TransformTimeout', `${subject} hung on an item, whose key is in the error dataset.`);
    }
  }

  return async (outcomes: Outcome[]): Promise<void> => {
    checkHang(outcomes);
    for (const { failure } of outcomes) inARow = failure ? inARow + 1 : 0;
    // In a segment where anything has worked, it does not fail on everything.
    if (inARow < limit || tally.failed < tally.scanned) return;
    limit = Infinity;
    if (!(await failsEverywhere())) return;
    const code = outcomes.at(-1)!.failure!.code;
    throw new Refusal('FailsOnEverything', `${subject} failed on every item so far, lately with ${code}.`);
  };
}
