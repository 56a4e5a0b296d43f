import { performance } from 'node:perf_hooks';
import { checkKeys } from '../item/check-keys';
import { ItemFault } from '../item/item-fault';
import { keyText } from '../item/keys';
import { itemSize } from '../item/size';
import type { TableSchema, WireItem } from '../item/wire';
import { Call, type CallSetup } from './call';
import { failureOf } from './item-error';
import { createLabels } from './labels';
import { isPassThrough } from './module';
import type { Outcome, TransformRunner } from './outcome';
import { type TransformSetup, runContext } from './run-context';
import { endsWithin, settlesWithin } from './time-limit';

export type { TransformSetup };

/** `run` starts no further item once it has taken this long or holds this much. */
const SLICE_MS = 50;
const SLICE_BYTES = 2 ** 20;
/** Calls of an asynchronous transform that may be open at once. */
const MAX_OVERLAP = 32;

/** Takes source items through a transform and the target's checks. */
export function createRunner(setup: TransformSetup): TransformRunner {
  const { module, target, timeoutMs } = setup;
  if (isPassThrough(module)) return { run: async (items) => items.map((item) => passOn(item, target)) };

  const shared: CallSetup = {
    transformItem: module.transformItem as CallSetup['transformItem'],
    outputSchema: module.outputSchema,
    target,
    context: runContext(setup),
    errorCode: createLabels(),
    metricName: createLabels(),
  };
  // It grows only while calls prove small and quick, so that large fan-outs don't pile up and calls that queue
  // for one connection don't time each other out.
  let overlap = 1;

  async function run(items: readonly WireItem[]): Promise<Outcome[]> {
    const calls: Call[] = [];
    const until = performance.now() + SLICE_MS;
    let bytes = 0;
    const hasRoom = () =>
      calls.length < items.length && (calls.length === 0 || (bytes < SLICE_BYTES && performance.now() < until));

    while (hasRoom()) {
      const open = new Map<Call, Promise<void>>();
      const ended = endsWithin(timeoutMs + SLICE_MS, () => {
        while (open.size < overlap && hasRoom()) {
          const call = new Call(shared);
          const rest = call.start(items[calls.push(call) - 1]!);
          if (rest) open.set(call, rest);
          else bytes += weightOf(call);
        }
      });
      // Only the last call can have been cut, and it had at least `timeoutMs`.
      if (!ended) calls.at(-1)?.fail(timeout(timeoutMs));
      if (open.size === 0) continue;

      const started = performance.now();
      await settlesWithin(timeoutMs, Promise.all(open.values()));
      let largest = 1;
      for (const call of open.keys()) {
        if (!call.outcome) call.fail(timeout(timeoutMs));
        bytes += weightOf(call);
        largest = Math.max(largest, weightOf(call));
      }
      const quick = performance.now() - started < timeoutMs / 4;
      overlap = Math.ceil(Math.min(quick ? overlap * 2 : overlap / 2, MAX_OVERLAP, SLICE_BYTES / largest));
    }
    return calls.map((call) => call.outcome!);
  }

  return { run };
}

/** A small output takes far more memory than its own bytes. */
const weightOf = (call: Call) => call.bytes + 600 * (call.outcome?.outputs.length ?? 0);

function passOn(item: WireItem, target: TableSchema): Outcome {
  try {
    const size = itemSize(item);
    checkKeys(item, size, target);
    return { outputs: [{ item, size, key: keyText(item, target.keys) }] };
  } catch (error) {
    return { outputs: [], failure: failureOf(error) };
  }
}

function timeout(ms: number): ItemFault {
  return new ItemFault('TransformTimeout', `The transform did not finish this item within ${ms / 1000} s.`);
}
