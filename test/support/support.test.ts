import { BatchWriteItemCommand, DynamoDBClient, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { sizeOf } from './item-rules';
import { memoryDynamo } from './memory-dynamo';
import { memoryBucket, memoryRunTable } from './memory-stores';
import { startDynamo, startMemoryDynamo } from './start-dynamo';
import { toWire } from './to-wire';
import { virtualClock } from './virtual-clock';

const item = (pk, bytes = 100, more = {}) => toWire({ pk: String(pk), pad: 'x'.repeat(bytes), ...more });
const range = (length) => Array.from({ length }, (_, n) => n);
const puts = (table, items) => ({
  RequestItems: { [table]: items.map((Item) => ({ PutRequest: { Item } })) },
  ReturnConsumedCapacity: 'INDEXES',
});

test.each(
  Object.entries({
    0: 1,
    1: 2,
    12: 2,
    123: 3,
    100: 2,
    1010: 3,
    '1E125': 2,
    0.15: 2,
    1.5: 3,
    100.5: 4,
    3.14159: 5,
    '-42': 3,
  }),
)('the number %s takes %d bytes, as recorded on AWS', (N, bytes) => expect(sizeOf({ n: { N } })).toBe(1 + bytes));

describe.each([
  ['dynalite', startDynamo],
  ['memory', startMemoryDynamo],
])('the meter over %s', (_, start) => {
  let dynamo;
  beforeEach(async () => {
    dynamo = await start();
    await dynamo.createTable({
      name: 'things',
      indexes: [{ name: 'byColour', keys: { colour: 'S' }, projection: [] }],
    });
  });
  afterEach(() => dynamo.close());

  test('charges an overwrite on the larger item, and a moved index entry twice', async () => {
    await dynamo.load('things', [item(1, 3500, { colour: 'red' })]);
    const arn = 'arn:aws:dynamodb:eu-west-1:111111111111:table/things';
    const { ConsumedCapacity } = await dynamo.client('BatchWriteItem', puts(arn, [item(1, 10, { colour: 'blue' })]));
    expect(ConsumedCapacity).toEqual([
      {
        TableName: arn,
        CapacityUnits: 6,
        Table: { CapacityUnits: 4 },
        GlobalSecondaryIndexes: { byColour: { CapacityUnits: 2 } },
      },
    ]);
    expect([dynamo.units('things', 'write'), dynamo.units('things', 'write', 'byColour')]).toEqual([4, 2]);
  });

  test.each([
    ['an empty index key', [item(1), item(2, 1, { colour: '' })]],
    ['one key twice', [item(1), item(1)]],
    ['an item over 400 KB', [item(1), item(2, 409_600)]],
  ])('refuses a whole batch with %s', async (_, items) => {
    await expect(dynamo.client('BatchWriteItem', puts('things', items))).rejects.toHaveProperty(
      'name',
      'ValidationException',
    );
    expect(await dynamo.read('things')).toEqual([]);
  });

  test('scans each item once across segments and pages, and charges for whole items under a projection', async () => {
    await dynamo.load(
      'things',
      range(60).map((n) => item(n, 4090)),
    );
    const seen = [];
    for (const Segment of range(4)) {
      let ExclusiveStartKey;
      do {
        const scan = {
          TableName: 'things',
          Segment,
          TotalSegments: 4,
          Limit: 7,
          ExclusiveStartKey,
          ProjectionExpression: 'pk',
        };
        const page = await dynamo.client('Scan', scan);
        seen.push(...page.Items);
        ExclusiveStartKey = page.LastEvaluatedKey;
      } while (ExclusiveStartKey);
    }
    expect(seen).toEqual((await dynamo.read('things')).map(({ pk }) => ({ pk })));
    expect(seen).toHaveLength(60);
    expect(dynamo.units('things', 'read')).toBeGreaterThanOrEqual(30);
  });

  test('updates only while the condition holds, and charges either way', async () => {
    await dynamo.load('things', [item(1, 1, { n: 1 })]);
    const update = {
      TableName: 'things',
      Key: toWire({ pk: '1' }),
      UpdateExpression: 'SET #n = :new REMOVE #pad',
      ConditionExpression: 'attribute_exists(#pad) AND #n = :old',
      ExpressionAttributeNames: { '#n': 'n', '#pad': 'pad' },
      ExpressionAttributeValues: toWire({ ':old': 1, ':new': 2 }),
      ReturnValuesOnConditionCheckFailure: 'ALL_OLD',
    };
    await dynamo.client('UpdateItem', update);
    const refusal = { name: 'ConditionalCheckFailedException', Item: toWire({ pk: '1', n: 2 }) };
    await expect(dynamo.client('UpdateItem', update)).rejects.toMatchObject(refusal);
    expect(dynamo.units('things', 'write')).toBe(2);
  });

  test('shows the SDK errors, resets, lost responses and partial batches', async () => {
    const sdk = new DynamoDBClient({ endpoint: dynamo.endpoint, maxAttempts: 1 });
    const put = (pk) => sdk.send(new PutItemCommand({ TableName: 'things', Item: item(pk) }));
    const faults = [
      { error: 'RequestLimitExceeded' },
      { reset: true },
      { reset: true, after: true },
      { unprocessed: (n) => n > 0 },
    ];
    dynamo.fault = () => faults.shift();
    await expect(put(1)).rejects.toHaveProperty('name', 'RequestLimitExceeded');
    await expect(put(2)).rejects.toThrow('socket hang up');
    await expect(put(3)).rejects.toThrow('socket hang up');
    const { UnprocessedItems } = await sdk.send(new BatchWriteItemCommand(puts('things', [item(4), item(5)])));
    expect(UnprocessedItems.things).toEqual([{ PutRequest: { Item: item(5) } }]);
    expect((await dynamo.read('things')).map(({ pk }) => pk.S).sort()).toEqual(['3', '4']);
  });
});

describe('on the virtual clock', () => {
  test('sleepers wake in order of time, and at once when aborted', async () => {
    const clock = virtualClock(7, 0);
    const delays = range(500).map(() => 1 + Math.floor(clock.random() * 1e6));
    const woken = [];
    const stop = new AbortController();
    const endless = clock.sleep(Infinity, stop.signal);
    await clock.run(Promise.all(delays.map((ms) => clock.sleep(ms).then(() => woken.push(clock.now())))));
    stop.abort();
    await clock.run(endless);
    expect(woken).toEqual(delays.toSorted((a, b) => a - b));
    expect(clock.now()).toBe(woken.at(-1));
    await expect(clock.run(new Promise(() => {}))).rejects.toThrow('Deadlock');
  });

  test.each([
    [{ write: 200 }, 200, 'ProvisionedThroughputExceededException'],
    [{ partitions: 1 }, 1000, 'ThrottlingException'],
    [{ write: 200, error: 'RequestLimitExceeded' }, 200, 'RequestLimitExceeded'],
  ])('%j holds a writer to %d units a second', async (limits, rate, error) => {
    const clock = virtualClock(1, 0);
    const dynamo = memoryDynamo(clock, { latency: 10, tables: { things: { limits } } });
    dynamo.createTable('things');
    const errors = new Set();
    const batch = puts(
      'things',
      range(5).map((n) => item(n, 20_000)),
    );
    const write = async () => {
      while (clock.now() < 12_000) await dynamo.client('BatchWriteItem', batch).catch(({ name }) => errors.add(name));
    };
    await clock.run(write());
    expect(dynamo.peak('things', 'write') / rate).toBeCloseTo(11, 0);
    expect([...errors]).toEqual([error]);
  });

  test('a store applies a call whose response is lost', async () => {
    const clock = virtualClock(1, 0);
    const network = { latency: 20, fault: () => ({ reset: true, after: true }) };
    const [table, bucket] = [memoryRunTable(clock, network), memoryBucket(clock, network)];
    await expect(clock.run(table.restart('lane', 5, 100, 0))).rejects.toHaveProperty('code', 'ECONNRESET');
    await expect(clock.run(bucket.put('a/b', 'text'))).rejects.toHaveProperty('code', 'ECONNRESET');
    expect([table.lanes.get('lane'), bucket.files.get('a/b'), clock.now()]).toEqual([105, 'text', 40]);
  });
});
