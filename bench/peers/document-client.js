// A parallel copy as a careful user of the SDK would write it: each segment holds a fixed, equal share of the budget.
const { setTimeout: sleep } = require('node:timers/promises');
const { DynamoDBClient } = require('@aws-sdk/client-dynamodb');
const { BatchWriteCommand, DynamoDBDocumentClient, ScanCommand } = require('@aws-sdk/lib-dynamodb');
const transforms = require('./transforms');

const WRITERS_PER_SEGMENT = 4;
const job = JSON.parse(process.argv[2]);
const transform = transforms[job.transform ?? 'default'] ?? ((item) => item);
const client = DynamoDBDocumentClient.from(new DynamoDBClient({ maxAttempts: 10 }));

/** Sends at `rate` units a second: it books the expected units first, then corrects by those reported. */
function pacer(rate) {
  let free = 0;
  return async (expected, send) => {
    const start = Math.max(free, Date.now());
    free = start + (1000 * expected) / rate;
    if (start - Date.now() >= 1) await sleep(start - Date.now());
    const response = await send();
    free += (1000 * ([response.ConsumedCapacity].flat()[0].CapacityUnits - expected)) / rate;
    return response;
  };
}

async function copySegment(Segment) {
  const [read, write] = [job.readCapacity, job.writeCapacity].map((budget) => pacer(budget / job.segments));
  const metered = { ReturnConsumedCapacity: 'TOTAL' };
  const scan = (ExclusiveStartKey) => {
    const request = { TableName: job.source, Segment, TotalSegments: job.segments, ExclusiveStartKey, ...metered };
    return read(0, () => client.send(new ScanCommand(request)));
  };

  async function put(writes) {
    for (let attempt = 0; writes?.length; attempt++) {
      if (attempt > 0) await sleep(Math.random() * Math.min(5000, 50 * 2 ** attempt));
      const command = new BatchWriteCommand({ RequestItems: { [job.target]: writes }, ...metered });
      writes = (await write(writes.length, () => client.send(command))).UnprocessedItems[job.target];
    }
  }

  for (let next = scan(); next; ) {
    const page = await next;
    next = page.LastEvaluatedKey && scan(page.LastEvaluatedKey);
    const writes = page.Items.map((item) => ({ PutRequest: { Item: transform(item) } }));
    const drain = async () => {
      while (writes.length > 0) await put(writes.splice(0, 25));
    };
    await Promise.all(Array.from({ length: WRITERS_PER_SEGMENT }, drain));
  }
}

Promise.all(Array.from({ length: job.segments }, (_, segment) => copySegment(segment)));
