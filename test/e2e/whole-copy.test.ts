import { contents, contentsOf, numbered } from '../support/copy-of';
import { startDynamo } from '../support/start-dynamo';
import { toWire } from '../support/to-wire';
import { runWith } from './run-with';

const BUDGET = 800;

test('50,000 items are modified, excluded, fanned out and failed exactly, over continuations and within the budget', async () => {
  const source = numbered(50_000, () => ({ note: 'drop me' }));
  const dynamo = await startDynamo();
  try {
    await dynamo.createTable('source', source.map(toWire));
    await dynamo.createTable('target');
    let firstRequestAt;
    dynamo.fault = () => void (firstRequestAt ??= Date.now());
    const job = { transform: 'every-outcome', writeCapacity: BUDGET, readCapacity: 100, segments: 4, concurrency: 4 };
    const { code, report, history, errors, log } = await runWith(dynamo, job, ['--lambda-timeout', '5']);

    expect(code).toBe(1);
    expect(report).toMatchObject({
      status: 'FAILED',
      scanned: 50_000,
      copied: 15_000,
      excluded: 34_900,
      rejected: 0,
      failed: 100,
      written: 20_000,
      collisions: 0,
    });
    expect(report.errors).toEqual({ TransformError: 50, MissingKey: 50 });
    const failing = ({ n }) => n % 1000 === 7 || n % 1000 === 8;
    const expected = source
      .filter((item) => item.n % 10 <= 2)
      .flatMap(({ pk, n, note }) =>
        n % 10 === 1
          ? [
              { pk, n, note },
              { pk: `${pk}#extra`, of: n },
            ]
          : { pk, n: n + 0.5 },
      );
    expect(contents(await dynamo.read('target'))).toEqual(contentsOf(expected));

    expect(errors.map(({ key }) => key.pk.S).sort()).toEqual(
      source
        .filter(failing)
        .map(({ pk }) => pk)
        .sort(),
    );
    const thrown = errors.find(({ key }) => key.pk.S === 'item-7');
    expect(thrown.message).toBe('Cannot handle item-7.');
    expect(thrown.stack.split('\n')[1]).toMatch(/every-outcome\.ts:2:\d+/);
    expect(log.split('\n').filter((line) => !line.includes('"_aws"')).length).toBeLessThan(20);

    // At this budget the writes take 25 s at the least, and an invocation has 5.
    const turns = history.filter(({ task, input }) => task === 'copy-segment' && input.pass === 1);
    expect(turns.length).toBeGreaterThanOrEqual(12);
    // Counted from the first request, since a busy machine can delay requests into a window, but never hasten one.
    const fastest = (table, kind) => {
      let units = 0;
      return Math.max(
        ...dynamo.usesOf(table, kind).map((use) => (units += use.units) / ((use.at - firstRequestAt) / 1000 + 0.5)),
      );
    };
    expect(fastest('target', 'write')).toBeLessThanOrEqual(BUDGET);
    expect(fastest('source', 'read')).toBeLessThanOrEqual(100);
  } finally {
    await dynamo.close();
  }
}, 600_000);
