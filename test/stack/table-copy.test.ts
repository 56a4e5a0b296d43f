import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import validateDefinition from 'asl-validator';
import { Aspects, CfnParameter, Fn, Stage } from 'aws-cdk-lib';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { Table, TableEncryption, TableV2 } from 'aws-cdk-lib/aws-dynamodb';
import { AwsSolutionsChecks } from 'cdk-nag';
import { DIST } from '../../lib/bundle/dist';
import { folderOf } from '../bundle/folder-of';
import { HOME, addCopy, inspect, newStack, synth, tableArn } from './synth';

const partitionKey = { name: 'pk', type: 'S' };
const OTHER = '222222222222';

describe('a copy', () => {
  let copy;
  beforeAll(() => {
    copy = synth({
      transform: 'pii-redact',
      args: { mask: ['email'] },
      writeCapacity: '500',
      allow: { transforms: ['default'] },
    });
  });

  test('has three arm64 Node.js 22 functions whose logs expire', () => {
    const functions = copy.resources('Lambda::Function');
    expect(functions.map(({ Handler }) => Handler)).toEqual([
      'plan.handler',
      'copy-segment.handler',
      'finalize.handler',
    ]);
    for (const lambda of functions) {
      expect(lambda).toMatchObject({
        Runtime: 'nodejs22.x',
        Architectures: ['arm64'],
        LoggingConfig: { LogGroup: '<Logs>' },
      });
    }
    expect(copy.resources('Logs::LogGroup')).toEqual([{ RetentionInDays: 90 }]);
  });

  test('tells its functions the deployment, with the args beside their code', () => {
    expect(copy.settings()).toEqual({
      copy: 'orders',
      deployment: {
        job: { source: 'orders', target: 'staging', transform: 'pii-redact', writeCapacity: 500 },
        allow: { transforms: ['default'] },
      },
      runTable: '<TableCopyRuns>',
      bucket: 's3://<Bucket>',
      retentionDays: 90,
      memoryMb: copy.resources('Lambda::Function')[1].MemorySize,
      checkpointMs: 5000,
    });
    const asset = join(
      Stage.of(copy.stack).outdir,
      `asset.${copy.resources('Lambda::Function')[0].Code.S3Key.slice(0, -4)}`,
    );
    expect(readFileSync(join(asset, 'args.json'), 'utf8')).toBe('{"mask":["email"]}');
    expect(readdirSync(join(asset, 'transforms'))).toEqual(['default.js', 'manifest.json', 'pii-redact.js']);
  });

  test('deploys the definition that a local run uses, and that is valid', () => {
    const [{ DefinitionString }] = copy.resources('StepFunctions::StateMachine');
    const names = { Plan: 'plan', CopySegment: 'copy-segment', Finalize: 'finalize' };
    const local = DefinitionString.replace(
      /<(\w+)\.Arn>/g,
      (_, id) => `arn:aws:lambda:local:000000000000:function:${names[id]}`,
    );
    expect(JSON.parse(local)).toEqual(JSON.parse(readFileSync(join(DIST, 'definition.json'), 'utf8')));
    expect(validateDefinition(JSON.parse(local)).errors).toEqual([]);
  });

  test('can be found by its name', () => {
    expect(copy.resources('StepFunctions::StateMachine')[0]).toMatchObject({
      StateMachineName: 'table-copy-orders',
      Tags: [
        { Key: 'table-copy:bucket', Value: '<Bucket>' },
        { Key: 'table-copy:run-table', Value: '<TableCopyRuns>' },
      ],
    });
    expect(copy.output('StartCommand')).toBe('AWS_REGION=eu-west-1 npx table-copy start orders');
    expect(copy.output('Console')).toBe(
      'https://eu-west-1.console.aws.amazon.com/states/home?region=eu-west-1#/statemachines/view/<StateMachine>',
    );
  });

  test('finalizes an execution that ended without its Catch', () => {
    const [{ EventPattern, Targets }] = copy.resources('Events::Rule');
    expect(EventPattern.detail).toEqual({
      stateMachineArn: ['<StateMachine>'],
      status: ['ABORTED', 'TIMED_OUT', 'FAILED'],
    });
    const [{ Arn, InputTransformer: input }] = Targets;
    const sent = input.InputTemplate.replace(/<(.+?)>/g, (_, name) => `"${input.InputPathsMap[name]}"`);
    expect([Arn, JSON.parse(sent)]).toEqual([
      '<Finalize.Arn>',
      { execution: '$.detail.executionArn', ended: '$.detail.status' },
    ]);
  });

  test('keeps its files private, encrypted and for a limited time', () => {
    expect(copy.resources('S3::Bucket')[0]).toMatchObject({
      BucketEncryption: {
        ServerSideEncryptionConfiguration: [{ ServerSideEncryptionByDefault: { SSEAlgorithm: 'AES256' } }],
      },
      PublicAccessBlockConfiguration: { BlockPublicPolicy: true, RestrictPublicBuckets: true },
      LifecycleConfiguration: { Rules: [{ ExpirationInDays: 90, Status: 'Enabled' }] },
    });
    expect(copy.resources('S3::BucketPolicy')[0].PolicyDocument.Statement).toMatchObject([
      { Effect: 'Deny', Condition: { Bool: { 'aws:SecureTransport': 'false' } } },
    ]);
  });

  test("owns no table but its run table, so destroying it leaves the user's", () => {
    expect(copy.resources('DynamoDB::Table')).toMatchObject([
      { BillingMode: 'PAY_PER_REQUEST', TimeToLiveSpecification: { AttributeName: 'expiresAt', Enabled: true } },
    ]);
  });

  test('starts nothing by being deployed', () => {
    expect(Object.values(copy.template.Resources).filter(({ Type }) => /Schedule|Custom/.test(Type))).toEqual([]);
  });
});

test('the copies of a stack share the run table, and with it the lock', () => {
  const stack = newStack();
  const [first, second] = [addCopy(stack), addCopy(stack, { retentionDays: 10 }, 'more')];
  expect(first.runTable).toBe(second.runTable);
  expect(first.bucket).not.toBe(second.bucket);
  expect(inspect(stack).resources('Logs::LogGroup')).toEqual([{ RetentionInDays: 90 }, { RetentionInDays: 14 }]);
});

test('synthesizing again gives the same template', () => {
  const props = { schedule: 'rate(6 hours)', transform: 'pii-redact', args: { mask: ['email'] } };
  expect(synth(props).template).toEqual(synth(props).template);
});

test('a copy with every prop passes cdk-nag', () => {
  const stack = newStack();
  addCopy(stack, {
    targetAccess: { kmsKeyArn: `arn:aws:kms:eu-west-1:${OTHER}:key/abc` },
    allow: { sources: ['restore-*'] },
    secret: 'pseudonyms',
    schedule: 'rate(1 day)',
    alarmTopic: 'arn:aws:sns:eu-west-1:111111111111:alarms',
    maxHoursBetweenRuns: 26,
  });
  new Table(stack, 'WithoutBackups', { partitionKey });
  Aspects.of(stack).add(new AwsSolutionsChecks());
  const annotations = Annotations.fromStack(stack);
  const findings = [...annotations.findError('*', Match.anyValue()), ...annotations.findWarning('*', Match.anyValue())];
  expect(findings.map(({ id }) => id)).toEqual(['/Test/WithoutBackups/Resource']);
});

test.each([
  ['a table of the stack', (stack) => new Table(stack, 'T', { partitionKey }), '<T>', tableArn('<T>')],
  ['a TableV2', (stack) => new TableV2(stack, 'T', { partitionKey }), '<T>', tableArn('<T>')],
  ["a table's name token", (stack) => new Table(stack, 'T', { partitionKey }).tableName, '<T>', tableArn('<T>')],
  ["a table's ARN token", (stack) => new Table(stack, 'T', { partitionKey }).tableArn, '<T.Arn>', '<T.Arn>'],
  ['a parameter', (stack) => new CfnParameter(stack, 'P').valueAsString, '<P>', tableArn('<P>')],
  ['a table imported by name', (stack) => Table.fromTableName(stack, 'T', 'live'), 'live', tableArn('live')],
  [
    'a table in another account',
    (stack) => Table.fromTableArn(stack, 'T', tableArn('live', OTHER)),
    tableArn('live', OTHER),
    tableArn('live', OTHER),
  ],
  [
    'a table in another region',
    (stack) => Table.fromTableArn(stack, 'T', tableArn('live', HOME.account, 'us-east-2')),
    ...Array(2).fill(tableArn('live', HOME.account, 'us-east-2')),
  ],
  [
    'a table whose ARN is imported',
    (stack) => Table.fromTableArn(stack, 'T', Fn.importValue('arn')),
    ...Array(2).fill('arn:<Fn::Select>:<Fn::Select>:<Fn::Select>:<Fn::Select>:<Fn::Select>/<Fn::Select>'),
  ],
])('the source can be %s', (_, source, inJob, inPolicy) => {
  const { settings, granted } = synth((stack) => ({ source: source(stack) }));
  expect(settings().deployment.job.source).toBe(inJob);
  expect(granted('CopySegmentRole')[inPolicy]).toContain('dynamodb:Scan');
});

test('an encrypted table of another stack makes no cycle', () => {
  const data = newStack(HOME, undefined, 'Data');
  const source = new Table(data, 'Orders', { partitionKey, encryption: TableEncryption.CUSTOMER_MANAGED });
  const { stack, statements } = synth({ source }, newStack(HOME, data.node.root));
  expect([stack.dependencies, data.dependencies].map((stacks) => stacks.map(({ node }) => node.id))).toEqual([
    ['Data'],
    [],
  ]);
  const { Resource } = statements('CopySegmentRole').find(({ Action }) => Action.includes('kms:Decrypt'));
  expect(Resource).toEqual({ 'Fn::ImportValue': expect.stringMatching(/^Data:.*OrdersKey/) });
});

describe('synth refuses', () => {
  const transformsDir = folderOf({
    'tax.ts': `import { z } from 'zod/v4';
      export const argsSchema = z.strictObject({ rate: z.number() });
      export const transformItem = (item) => item;`,
    'empty.ts': 'export const transform = 1;',
  });
  const tax = { transformsDir, transform: 'tax', args: { rate: 1 } };
  const named = (stack) => new Table(stack, 'T', { partitionKey, tableName: 'live' });
  const unnamed = (stack) => new Table(stack, 'T', { partitionKey });

  test.each([
    ['an unknown transform', () => ({ transform: 'pii_redact' }), 'did you mean "pii-redact"? Available: '],
    ['an unknown transform in allow', () => ({ allow: { transforms: ['nope'] } }), 'Transform "nope" does not exist'],
    ['a missing export', () => ({ transformsDir, transform: 'empty' }), 'must export "transformItem"'],
    ['args that do not fit argsSchema', () => ({ ...tax, args: { rate: 'high' } }), /"tax" refuses its args: .*rate/],
    [
      'such args in a schedule',
      () => ({
        ...tax,
        allow: { args: ['rate'] },
        schedule: { expression: 'rate(1 day)', input: { args: { rate: 'x' } } },
      }),
      /^In the input of the schedule .* refuses its args/,
    ],
    ['a token in args', (stack) => ({ ...tax, args: { source: stack.stackId } }), 'args.source must be known at synth'],
    [
      'a token as a budget',
      (stack) => ({ writeCapacity: new CfnParameter(stack, 'P', { type: 'Number' }).valueAsNumber }),
      'writeCapacity must be known at synth',
    ],
    [
      'args that JSON would change',
      () => ({ ...tax, args: { since: new Date(0) } }),
      'args.since must be plain JSON, not a Date.',
    ],
    [
      'a name that a state machine cannot have',
      () => ({ name: 'my copy' }),
      'The name of a copy must be up to 69 letters',
    ],
    [
      "settings beyond a Lambda's environment",
      () => ({ allow: { sources: Array.from({ length: 60 }, (_, n) => tableArn(`t${n}`)) } }),
      '4 KB of environment',
    ],
    ['an update that is not in place', () => ({ mode: 'update' }), 'the target must be the source'],
    ['a source that is the target', () => ({ target: 'orders' }), 'only the mode update permits, not overwrite.'],
    ['the same by name and by ARN', () => ({ target: tableArn('orders') }), 'The source is also the target'],
    [
      'the same by construct and by name',
      (stack) => ({ source: named(stack), target: 'live' }),
      'The source is also the target',
    ],
    [
      'the same by construct and by ARN token',
      (stack) => {
        const source = unnamed(stack);
        return { source, target: source.tableArn };
      },
      'The source is also the target',
    ],
    [
      'an update in place that input may turn into an overwrite',
      () => ({ target: 'orders', mode: 'update', allow: { modes: ['overwrite'] } }),
      'not overwrite.',
    ],
    [
      'a target pattern that takes in the source',
      () => ({ allow: { targets: ['ord*'] } }),
      'allow.targets takes in the source',
    ],
  ])('%s', (_, props, message) => {
    const stack = newStack();
    expect(() => addCopy(stack, props(stack))).toThrow(message);
  });

  test('two copies of one name', () => {
    const stack = newStack();
    addCopy(stack);
    expect(() => addCopy(stack, { name: 'orders' }, 'more')).toThrow('Two copies are named "orders"');
  });
});

describe('two copies, in any stacks of an app,', () => {
  const where = (beginsWith) => ({ prune: { where: { attribute: 'pk', beginsWith } } });
  const both =
    (first, second, envs = [HOME, HOME]) =>
    () => {
      const stack = newStack(envs[0]);
      addCopy(stack, first, 'first');
      addCopy(newStack(envs[1], stack.node.root, 'Other'), second, 'second');
    };

  test.each(
    [
      ['the first prunes', { prune: true }, {}, 'so "first" needs prune.where'],
      ['the second prunes', {}, { prune: { maxPercent: 1 } }, 'so "second" needs prune.where'],
      ['one names it by ARN', { prune: true }, { target: tableArn('staging') }, 'write the same target'],
      [
        'input may choose it',
        { prune: true },
        { target: 'other', allow: { targets: ['*ag*'] } },
        'write the same target',
      ],
      ['input may choose any prune', { allow: { prune: true } }, {}, 'so "first" cannot have allow.prune'],
      [
        'one prefix takes in the other',
        where('EU#'),
        where('EU'),
        '"second" and "first" write the same target, and the prune.where',
      ],
      [
        'their accounts are not known',
        { prune: true },
        { target: tableArn('staging') },
        'write the same target',
        [{}, {}],
      ],
    ].map((row) => [...row, undefined].slice(0, 5)),
  )('cannot share a pruned target if %s', (_, first, second, message, envs) => {
    expect(both(first, second, envs)).toThrow(message);
  });

  test.each([
    ['each prune is confined', where('EU#'), where('US#'), undefined],
    ['the other only verifies', { prune: true }, { mode: 'verify', prune: true }, undefined],
    ['the tables only share a name', { prune: true }, {}, [HOME, { ...HOME, account: OTHER }]],
  ])('may prune if %s', (_, first, second, envs) => {
    expect(both(first, second, envs)).not.toThrow();
  });
});
