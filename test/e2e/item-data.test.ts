import { startMemoryDynamo } from '../support/start-dynamo';
import { toWire } from '../support/to-wire';
import { runWith } from './run-with';

const MARKER = 'Zq9Marker';
const item = (act, n) => toWire({ pk: `${MARKER}-${n}`, value: `${MARKER}-value`, act, n });

let dynamo;
beforeEach(async () => (dynamo = await startMemoryDynamo()));
afterEach(() => dynamo.close());

async function runOn(acts, job = {}, flags = []) {
  dynamo.createTable('source', acts.map(item));
  dynamo.createTable('target', [toWire({ pk: `${MARKER}-stale` })]);
  const run = await runWith(dynamo, { transform: 'leaky', ...job }, flags);
  const { stdout, stderr, log, history, reportFile } = run;
  expect(history.length).toBeGreaterThan(0);
  for (const text of [stdout, stderr, log, JSON.stringify(history), reportFile]) expect(text).not.toContain(MARKER);
  return run;
}

const marked = (text) => expect.stringContaining(text ?? MARKER);

test('keys, values, cursors and messages reach the error dataset, and no log, metric, payload or report', async () => {
  const acts = ['throw', 'throw text', 'reject', 'emit', 'invalid', 'collide', 'collide', 'refused'];
  let scans = 0;
  dynamo.fault = ({ operation, request }) => {
    if (request.ExclusiveStartKey && ++scans === 1) return { error: 'InternalServerError', message: MARKER };
    return (
      operation === 'BatchWriteItem' &&
      JSON.stringify(request).includes('refused') && { error: 'ValidationException', message: MARKER }
    );
  };
  const job = { writeCapacity: 20, segments: 1 };
  const { report, reportFile, log, history, errors } = await runOn([...acts, ...Array(60).fill('copy')], job, [
    '--lambda-timeout',
    '3',
  ]);

  const counts = { TransformError: 3, OnPurpose: 1, InvalidValue: 1, RefusedByDynamoDB: 1, KeyCollision: 1 };
  expect([report.errors, JSON.parse(reportFile).errors]).toEqual([counts, counts]);
  expect(errors.map(({ key, sourceKeys }) => JSON.stringify(key ?? sourceKeys))).toEqual(Array(7).fill(marked()));
  expect(errors.filter(({ message }) => message.includes(MARKER))).toHaveLength(6);
  expect(JSON.stringify(dynamo.read('target'))).toContain(`${MARKER}-value`);
  expect([log, log]).toEqual([marked('"_aws"'), marked('Run ended')]);
  expect(history.some(({ output }) => output?.done === false)).toBe(true);
});

test.each(['timer', 'forget'])(
  'an error thrown outside the call (%s) stops the run, and only the error dataset has it',
  async (act) => {
    const { code, report, errors } = await runOn([act, 'copy']);
    expect([code, report.reason]).toEqual([1, marked('The transform threw outside its call')]);
    expect(errors).toMatchObject([{ code: 'UncaughtError', message: marked(), stack: marked('leaky.ts:4:') }]);
  },
);

test('what checkSample throws is withheld', async () => {
  expect(await runOn(['copy'], { args: { sample: 'throw' } })).toMatchObject({
    code: 2,
    stdout: marked('checkSample'),
  });
});

test('a promise that checkSample forgets is logged without its message', async () => {
  const { log } = await runOn(['copy'], { args: { sample: 'forget' }, mode: 'verify', prune: true });
  expect(log).toMatch(/Uncaught error.*leaky\.ts:\d+/);
});

test('a lasting fault is told without the message that DynamoDB gave', async () => {
  dynamo.fault = ({ operation }) =>
    operation === 'BatchWriteItem' && { error: 'SerializationException', message: MARKER };
  expect((await runOn(['copy'])).report.reason).toContain('SerializationException');
});
