import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import S3rver from 's3rver';
import { assemble } from '../../lib/bundle/assemble';
import { DIST } from '../../lib/bundle/dist';
import { WORKER } from '../../lib/bundle/worker';
import { systemClock } from '../../lib/dynamo/clock';
import { FUNCTIONS } from '../../lib/local/execute';
import { LambdaFunction } from '../../lib/local/lambda-function';
import { SETTINGS_VARIABLE } from '../../lib/run/settings';
import { memoryDynamo } from '../support/memory-dynamo';
import { scratchFolder } from '../support/scratch-folder';
import { listen } from '../support/serve';
import { startDynamo } from '../support/start-dynamo';

/** s3rver accepts no other access key. */
export const OWN_KEY = 'S3RVER';
export const HOME_REGION = 'us-east-1';

const stsAnswer = (key, seconds) =>
  `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>${key}</AccessKeyId><SecretAccessKey>s</SecretAccessKey>` +
  `<SessionToken>t</SessionToken><Expiration>${new Date(Date.now() + 1000 * seconds).toISOString()}</Expiration>` +
  '</Credentials></AssumeRoleResult></AssumeRoleResponse>';
const stsDenial = (role) =>
  '<ErrorResponse><Error><Code>AccessDenied</Code><Message>User: arn:aws:sts::1:assumed-role/plan is not authorized ' +
  `to perform: sts:AssumeRole on resource: ${role}</Message></Error></ErrorResponse>`;

/**
 * The built handlers with a deployed copy's settings, against loopback servers. An assumed role reaches the tables in
 * `abroad`, and the functions' own key those in `home`. `requests` has every call but those to S3 and the run table.
 */
export async function loopbackAws(job, settings = {}) {
  const runs = await startDynamo();
  await runs.createTable({ name: 'runs', keys: { pk: 'S', sk: 'S' } });
  const s3 = new S3rver({
    address: '127.0.0.1',
    port: 0,
    silent: true,
    directory: scratchFolder(),
    configureBuckets: [{ name: 'files' }],
  });
  const s3Endpoint = `http://127.0.0.1:${(await s3.run()).port}`;
  let sessions = 0;

  function answer({ service, operation, key, body }) {
    if (service === 'sts') {
      if (body.ExternalId !== aws.externalId) throw { xml: stsDenial(body.RoleArn) };
      return stsAnswer(`SESSION${++sessions}`, aws.sessionSeconds);
    }
    if (service === 'dynamodb') {
      if (aws.expired.has(key)) throw { name: 'ExpiredTokenException' };
      return (body.TableName === 'runs' ? runs : key === OWN_KEY ? aws.home : aws.abroad).client(operation, body);
    }
    const found = service === 'states' ? aws.executions[body.executionArn] : aws.secrets[body.SecretId];
    if (!found) throw { name: service === 'states' ? 'ExecutionDoesNotExist' : 'ResourceNotFoundException' };
    return found;
  }

  const server = await listen(
    createServer(async (request, response) => {
      const [key, , region, service] = /Credential=([^,]+)/.exec(request.headers.authorization)[1].split('/');
      const sent = await text(request);
      const body = service === 'sts' ? Object.fromEntries(new URLSearchParams(sent)) : JSON.parse(sent);
      const call = {
        service,
        operation: body.Action ?? request.headers['x-amz-target'].split('.')[1],
        key,
        region,
        body,
      };
      if (body.TableName !== 'runs') aws.requests.push(call);
      try {
        const result = await answer(call);
        response.end(typeof result === 'string' ? result : JSON.stringify(result));
      } catch ({ name, message, xml }) {
        response.writeHead(400).end(xml ?? JSON.stringify({ __type: name, message }));
      }
    }),
  );

  const code = scratchFolder();
  const { args, ...deployed } = job;
  assemble({ outDir: code, userDir: join(__dirname, '../e2e/transforms'), names: [job.transform ?? 'default'], args });
  const { memoryMb, timeoutSeconds, checkpointMs } = WORKER;
  const env = {
    ...process.env,
    AWS_ENDPOINT_URL: server.endpoint,
    AWS_ENDPOINT_URL_S3: s3Endpoint,
    AWS_ACCESS_KEY_ID: OWN_KEY,
    AWS_SECRET_ACCESS_KEY: OWN_KEY,
    AWS_REGION: HOME_REGION,
    [SETTINGS_VARIABLE]: JSON.stringify({
      ...{ copy: 'orders', runTable: 'runs', bucket: 's3://files', retentionDays: 90, memoryMb, checkpointMs },
      deployment: { job: deployed, allow: {} },
      ...settings,
    }),
  };
  const functions = Object.fromEntries(
    FUNCTIONS.map((name) => {
      const log = (chunk) => (aws.log += chunk);
      const file = join(code, `${name}.js`);
      return [
        name,
        new LambdaFunction({ runtime: join(DIST, 'lambda-thread.js'), file, env, timeoutSeconds, memoryMb, log }),
      ];
    }),
  );

  const aws = {
    home: memoryDynamo(systemClock),
    abroad: memoryDynamo(systemClock),
    requests: [],
    log: '',
    executions: {},
    secrets: {},
    externalId: undefined,
    sessionSeconds: 3600,
    /** Access keys that DynamoDB no longer takes. */
    expired: new Set(),
    invoke: async (name, event) => JSON.parse(await functions[name].invoke(event)),
    file: (name) => fetch(`${s3Endpoint}/files/${name}`),

    /** Begins an execution with one segment. */
    async plan(input = {}) {
      const execution = `arn:aws:states:${HOME_REGION}:111111111111:execution:orders:${crypto.randomUUID()}`;
      aws.executions[execution] = { status: 'RUNNING' };
      return { execution, ...(await aws.invoke('plan', { input: { segments: 1, ...input }, execution })) };
    },
    /** Takes an execution through all its passes, to the report. */
    async run(input = {}) {
      const { execution, ...first } = await aws.plan(input);
      let step = first;
      do {
        const { runId, pass } = step;
        for (const segment of step.segments) await aws.invoke('copy-segment', { runId, pass, segment });
        step = await aws.invoke('finalize', { execution, pass });
      } while (step.next === 'map');
      return step.report ?? JSON.parse(step.cause);
    },
    async close() {
      await Promise.all(Object.values(functions).map((lambda) => lambda.close()));
      await Promise.all([server.close(), runs.close(), s3.close()]);
    },
  };
  return aws;
}
