import { setTimeout } from 'node:timers/promises';
import { execute } from '../../lib/local/execute';
import { taskError } from '../../lib/local/lambda-function';
import { definition } from '../../lib/stack/definition';

const arn = (name) => `arn:aws:lambda:local:000000000000:function:${name}`;
const functions = { plan: arn('plan'), copySegment: arn('copy-segment'), finalize: arn('finalize') };
const pass = (number, count) => ({ runId: 'r', pass: number, segments: [...Array(count).keys()], concurrency: 2 });

/** Runs the real definition over stand-in functions, and lists the segments that were invoked. */
async function run(handlers, { signal = new AbortController().signal, resources = functions } = {}) {
  const segments = [];
  const all = {
    plan: () => pass(1, 50),
    'copy-segment': (event) => ({ ...event, done: true }),
    finalize: ({ execution }) => ({ next: 'succeed', report: { execution } }),
    ...handlers,
  };
  const invoke = async (name, event) => {
    if (name === 'copy-segment') segments.push(`${event.pass}/${event.segment}`);
    return JSON.stringify(await all[name](event));
  };
  const text = JSON.stringify(definition(resources));
  const ending = await execute({ definition: text, input: {}, execution: 'arn:one', signal, invoke });
  // Whatever the emulator still has queued would start now.
  await setTimeout(100);
  return { ending, segments };
}

const halt = () => Promise.reject(taskError('RunHalted', ''));

test('every segment runs, and the report is the output', async () => {
  const { ending, segments } = await run({});
  expect(ending).toEqual({ status: 'SUCCEEDED', output: { execution: 'arn:one' } });
  expect(new Set(segments).size).toBe(50);
});

test('no queued segment starts after one has failed, although the next pass does', async () => {
  const { ending, segments } = await run({
    'copy-segment': (event) => (event.pass === 1 ? setTimeout(5).then(halt) : { ...event, done: true }),
    finalize: (event) => (event.pass === 1 ? { next: 'map', ...pass(2, 1) } : { next: 'fail', error: 'E', cause: 'c' }),
  });
  expect(segments).toEqual(['1/0', '1/1', '2/0']);
  expect(ending).toEqual({ status: 'FAILED', error: 'E', cause: 'c' });
});

test('no task starts after an abort', async () => {
  const stop = new AbortController();
  const finalize = jest.fn();
  const work = (event) => (stop.abort(), { ...event, done: false });
  const { ending, segments } = await run({ 'copy-segment': work, finalize }, { signal: stop.signal });
  expect({ ending, segments }).toEqual({ ending: { status: 'ABORTED' }, segments: ['1/0'] });
  expect(finalize).not.toHaveBeenCalled();
});

test('a payload over 256 KiB fails its task', async () => {
  const States = { Plan: { Type: 'Task', Resource: arn('plan'), End: true } };
  const ending = await execute({
    definition: JSON.stringify({ StartAt: 'Plan', States }),
    input: {},
    execution: 'arn:one',
    signal: new AbortController().signal,
    invoke: async () => JSON.stringify('é'.repeat(128 * 1024)),
  });
  expect(ending).toMatchObject({ status: 'FAILED', error: 'States.DataLimitExceeded' });
});

test('a Task with no local function is refused before anything runs', async () => {
  const plan = jest.fn();
  const resources = { ...functions, copySegment: arn('other') };
  await expect(run({ plan }, { resources })).rejects.toThrow('"Copy segment" names no local function');
  expect(plan).not.toHaveBeenCalled();
});
