import type { Reader } from '../../budget/reader';
import { Refusal, quote } from '../../job/refusal';
import { Sampler } from '../../run/sampler';
import type { Outcome, TransformRunner } from '../../transform/outcome';
import type { Turn } from '../turn';

const SUSPICIOUS_FAILURES = 200;
const PROBE_ITEMS = 100;
/** Many, since a slice shows only its first partition key if that one has many items. */
const PROBE_SLICES = 64;

const hung = (outcomes: Outcome[]) => outcomes.some(({ failure }) => failure?.code === 'TransformTimeout');
const worked = (outcomes: Outcome[]) => outcomes.some(({ failure }) => !failure);

/** Halts the run when the transform hangs, or fails on everything. */
export function earlyStop({ run, tally }: Turn, source: Reader, runner: TransformRunner) {
  const subject = `Transform ${quote(run.job.transform)}`;
  const limit = Math.max(SUSPICIOUS_FAILURES, run.job.toleratedFailures + 1);
  let cleared = tally.failed < tally.scanned;

  /** Bad items often lie together, as one tenant's do, so it takes a look at the rest of the table to be sure. */
  async function worksElsewhere(): Promise<boolean> {
    const sampler = new Sampler(source, () => tally.sourceRead, PROBE_SLICES);
    await sampler.growTo(PROBE_ITEMS);
    for (let rest = sampler.items; rest.length > 0; ) {
      const outcomes = await runner.run(rest);
      if (worked(outcomes) || hung(outcomes)) return worked(outcomes);
      rest = rest.slice(outcomes.length);
    }
    return false;
  }

  return async (outcomes: Outcome[]): Promise<void> => {
    if (hung(outcomes)) {
      throw new Refusal('TransformTimeout', `${subject} hung on an item, whose key is in the error dataset.`);
    }
    cleared ||= worked(outcomes);
    if (cleared || tally.failed < limit) return;
    cleared = await worksElsewhere();
    if (cleared) return;
    const code = outcomes.at(-1)!.failure!.code;
    throw new Refusal('FailsOnEverything', `${subject} failed on every item so far, lately with ${code}.`);
  };
}
