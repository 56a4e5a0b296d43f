import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Stage } from 'aws-cdk-lib';
import { DIST } from '../../lib/bundle/dist';
import { execute } from '../../lib/local/execute';
import { LambdaFunction } from '../../lib/local/lambda-function';
import { listen } from '../support/serve';
import { HOME, synth, tableArn } from './synth';

const ROLES = { plan: 'PlanRole', 'copy-segment': 'CopySegmentRole', finalize: 'FinalizeRole' };
const S3_ACTIONS = { PUT: 's3:PutObject', GET: 's3:GetObject', DELETE: 's3:DeleteObject' };
const MACHINE = `arn:aws:states:${HOME.region}:${HOME.account}:execution:table-copy-orders`;

/** The template's references, as CloudFormation would fill them in. */
const deployed = (text) =>
  text
    .replaceAll('<TableCopyRuns.Arn>', tableArn('runs'))
    .replaceAll('<TableCopyRuns>', 'runs')
    .replaceAll('<Bucket.Arn>', 'arn:aws:s3:::files')
    .replaceAll('<Bucket>', 'files');

const fits = (pattern, arn) =>
  new RegExp(`^${deployed(pattern).replace(/[.$]/g, '\\$&').replaceAll('*', '.*').replaceAll('?', '.')}$`).test(arn);

/**
 * Runs a synthesized copy's own asset with its own environment. One loopback server plays S3, Step Functions and
 * Secrets Manager, hands DynamoDB calls to `dynamo`, and denies whatever the caller's role in the template lacks.
 */
export async function deployOnLoopback(dynamo, props) {
  const { stack, resources, granted } = synth(props);
  await dynamo.createTable({ name: 'runs', keys: { pk: 'S', sk: 'S' } });
  const [files, running, denied, logs] = [new Map(), new Set(), [], []];

  /** A request's action and resource, and how to answer it. */
  function route({ method, url, headers }, body) {
    const operation = headers['x-amz-target']?.split('.')[1];
    if (!operation) {
      const path = decodeURIComponent(new URL(url, 'http://host').pathname.slice(1));
      const answer = () =>
        method === 'GET' ? files.get(path) : void (method === 'PUT' ? files.set(path, `${body}`) : files.delete(path));
      return [S3_ACTIONS[method], `arn:aws:s3:::${path}`, answer];
    }
    const request = JSON.parse(body);
    if (operation === 'DescribeExecution') {
      const status = running.has(request.executionArn) ? 'RUNNING' : 'ABORTED';
      return ['states:DescribeExecution', request.executionArn, () => ({ status })];
    }
    if (operation === 'GetSecretValue') {
      const arn = `arn:aws:secretsmanager:${HOME.region}:${HOME.account}:secret:${request.SecretId}-AbC123`;
      return [
        'secretsmanager:GetSecretValue',
        arn,
        () => ({ SecretString: 'a secret that is long enough to key pseudonyms' }),
      ];
    }
    const table = request.TableName ?? Object.keys(request.RequestItems)[0];
    return [`dynamodb:${operation}`, tableArn(table), () => dynamo.client(operation, request)];
  }

  const server = await listen(
    createServer(async (request, response) => {
      const [action, resource, answer] = route(request, await buffer(request));
      const [, role] = /Credential=(\w+)/.exec(request.headers.authorization);
      try {
        if (
          !Object.entries(granted(role)).some(
            ([pattern, actions]) => actions.includes(action) && fits(pattern, resource),
          )
        ) {
          denied.push(`${role} ${action} ${resource}`);
          throw { name: 'AccessDeniedException' };
        }
        const result = await answer();
        response.end(typeof result === 'object' ? JSON.stringify(result) : result);
      } catch ({ name, message }) {
        response.writeHead(400).end(JSON.stringify({ __type: name, message }));
      }
    }),
  );

  const functions = Object.fromEntries(
    resources('Lambda::Function').map(({ Handler, Code, Environment, Timeout, MemorySize }) => {
      const [name] = Handler.split('.');
      const env = { ...process.env, ...JSON.parse(deployed(JSON.stringify(Environment.Variables))) };
      const lambda = new LambdaFunction({
        runtime: join(DIST, 'lambda-thread.js'),
        file: join(Stage.of(stack).outdir, `asset.${Code.S3Key.slice(0, -4)}`, `${name}.js`),
        env: { ...env, AWS_ENDPOINT_URL: server.endpoint, AWS_REGION: HOME.region, AWS_ACCESS_KEY_ID: ROLES[name] },
        timeoutSeconds: Timeout,
        memoryMb: MemorySize,
        log: (chunk) => logs.push(chunk),
      });
      return [name, lambda];
    }),
  );
  const invoke = (name, event) => functions[name].invoke(event);
  let executions = 0;
  const newExecution = () => `${MACHINE}:${++executions}`;

  return {
    files,
    denied,
    invoke,
    /** An execution that ends as soon as its Plan has answered. */
    async planOnly(input) {
      const execution = newExecution();
      running.add(execution);
      const { runId } = JSON.parse(await invoke('plan', { input, execution }));
      running.delete(execution);
      return { execution, runId };
    },
    /** The embedded-format records among the log lines. */
    metrics: () =>
      Buffer.concat(logs)
        .toString()
        .split('\n')
        .filter((line) => line.includes('"_aws"'))
        .map((line) => JSON.parse(line)),
    /** Resolves with the report, or with the sentence of a refusal. */
    async start(input = {}) {
      const execution = newExecution();
      running.add(execution);
      const definition = readFileSync(join(DIST, 'definition.json'), 'utf8');
      const ending = await execute({ definition, input, execution, invoke, signal: new AbortController().signal });
      running.delete(execution);
      return ending.output ?? (ending.error === 'Refusal' ? ending.cause : JSON.parse(ending.cause));
    },
    async close() {
      await Promise.all(Object.values(functions).map((lambda) => lambda.close()));
      await server.close();
    },
    resources,
  };
}
