import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import S3rver from 's3rver';
import { assemble } from '../../lib/bundle/assemble';
import { DIST } from '../../lib/bundle/dist';
import { FUNCTIONS, execute } from '../../lib/local/execute';
import { LambdaFunction } from '../../lib/local/lambda-function';
import { SETTINGS_VARIABLE, TAGS } from '../../lib/run/settings';
import { scratchFolder } from '../support/scratch-folder';
import { listen } from '../support/serve';
import { startDynamo } from '../support/start-dynamo';

const ARN = 'arn:aws:states:us-east-1:000000000000';
const fault = (name) => Object.assign(new Error(name), { name });

/**
 * The copy `orders` as if deployed: the real definition and bundles behind a server that speaks the Step Functions
 * API, with the run table on dynalite and the bucket on s3rver.
 */
export async function deployOnLoopback(deployment, userDir) {
  const dynamo = await startDynamo();
  await dynamo.createTable({ name: 'runs', keys: { pk: 'S', sk: 'S' } });
  const buckets = { directory: scratchFolder(), configureBuckets: [{ name: 'files' }] };
  const s3 = new S3rver({ address: '127.0.0.1', port: 0, silent: true, ...buckets });
  const { port } = await s3.run();
  const executions = new Map();

  async function run(execution, input) {
    const { executionArn, stopping } = execution;
    const definition = readFileSync(join(DIST, 'definition.json'), 'utf8');
    const invoke = (name, event) => functions[name].invoke(event);
    const ending = await execute({ definition, input, execution: executionArn, signal: stopping.signal, invoke });
    const { status, output, error, cause } = ending;
    const thrown = error === 'Refusal' && JSON.stringify({ errorType: error, errorMessage: cause, trace: [] });
    Object.assign(execution, { status, output: JSON.stringify(output), error, cause: thrown || cause });
    if (status === 'ABORTED') await invoke('finalize', { execution: executionArn, ended: status });
  }

  const machine = (name) => ({ name, stateMachineArn: `${ARN}:stateMachine:${name}` });
  const api = {
    ListStateMachines: ({ nextToken }) =>
      nextToken
        ? { stateMachines: [machine('table-copy-orders')] }
        : { stateMachines: [machine('billing')], nextToken: 'more' },
    ListTagsForResource: () => ({
      tags: [
        { key: TAGS.runTable, value: 'runs' },
        { key: TAGS.bucket, value: 'files' },
      ],
    }),
    StartExecution({ name, input }) {
      const executionArn = `${ARN}:execution:table-copy-orders:${name}`;
      const execution = { executionArn, status: 'RUNNING', stopping: new AbortController() };
      executions.set(executionArn, Object.assign(execution, { ended: run(execution, JSON.parse(input)) }));
      return { executionArn };
    },
    DescribeExecution: ({ executionArn }) =>
      executions.get(executionArn) ?? Promise.reject(fault('ExecutionDoesNotExist')),
    ListExecutions: ({ statusFilter }) => ({
      executions: [...executions.values()].filter(({ status }) => status === statusFilter),
    }),
    StopExecution: ({ executionArn }) => (executions.get(executionArn).stopping.abort(), {}),
  };
  const stepFunctions = await listen(
    createServer(async (request, response) => {
      const [, operation] = request.headers['x-amz-target'].split('.');
      try {
        response.end(JSON.stringify(await api[operation](await json(request))));
      } catch ({ name, message }) {
        response.writeHead(400).end(JSON.stringify({ __type: name, message }));
      }
    }),
  );

  const env = {
    AWS_ENDPOINT_URL_SFN: stepFunctions.endpoint,
    AWS_ENDPOINT_URL_DYNAMODB: dynamo.endpoint,
    AWS_ENDPOINT_URL_S3: `http://127.0.0.1:${port}`,
    AWS_ACCESS_KEY_ID: 'S3RVER',
    AWS_SECRET_ACCESS_KEY: 'S3RVER',
    AWS_REQUEST_CHECKSUM_CALCULATION: 'WHEN_REQUIRED',
  };
  const outDir = scratchFolder();
  assemble({ outDir, userDir, names: [deployment.job.transform] });
  const storage = { runTable: 'runs', bucket: 's3://files', retentionDays: 1 };
  const settings = { copy: 'orders', deployment, ...storage, memoryMb: 1024, checkpointMs: 300 };
  const lambda = (name) =>
    new LambdaFunction({
      runtime: join(DIST, 'lambda-thread.js'),
      file: join(outDir, `${name}.js`),
      env: { ...process.env, ...env, [SETTINGS_VARIABLE]: JSON.stringify(settings) },
      timeoutSeconds: 300,
      memoryMb: 1024,
      log: () => undefined,
    });
  const functions = Object.fromEntries(FUNCTIONS.map((name) => [name, lambda(name)]));

  async function close() {
    for (const { stopping } of executions.values()) stopping.abort();
    await Promise.all([...executions.values()].map(({ ended }) => ended));
    await Promise.all(Object.values(functions).map((each) => each.close()));
    s3.httpServer.closeAllConnections();
    await Promise.all([stepFunctions.close(), s3.close(), dynamo.close()]);
  }
  return { dynamo, env, executions, close };
}
