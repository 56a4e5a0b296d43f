import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { TableCopy } from '../../lib/stack';
import { scratchFolder } from '../support/scratch-folder';

export const HOME = { account: '111111111111', region: 'eu-west-1' };
export const tableArn = (name, account = HOME.account, region = HOME.region) =>
  `arn:aws:dynamodb:${region}:${account}:table/${name}`;

export const newStack = (env = HOME, app = new App({ outdir: scratchFolder() }), id = 'Test') =>
  new Stack(app, id, { env });

export const addCopy = (stack, props = {}, id = 'orders') =>
  new TableCopy(stack, id, { source: 'orders', target: 'staging', ...props });

/** A template's value with its expressions written out: `<Name>` for a reference, without its id's hash. */
function flatten(value) {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(flatten);
  const name = (id) => id.replace(/^orders|[\dA-F]{8}$/g, '');
  if (value.Ref) return value.Ref === 'AWS::Partition' ? 'aws' : `<${name(value.Ref)}>`;
  if (value['Fn::GetAtt']) return `<${name(value['Fn::GetAtt'][0])}.${value['Fn::GetAtt'][1]}>`;
  if (value['Fn::Join'])
    return flatten(value['Fn::Join'][1])
      .map((part) => (typeof part === 'string' ? part : `<${Object.keys(part)}>`))
      .join(value['Fn::Join'][0]);
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, flatten(inner)]));
}

/** The actions of `statements` by resource, sorted. */
export function byResource(statements) {
  const actions = {};
  for (const { Action, Resource } of statements) {
    for (const resource of [Resource].flat())
      actions[resource] = [...new Set([actions[resource] ?? [], Action].flat())].sort();
  }
  return actions;
}

/** Synthesizes `stack`, and reads its template. */
export function inspect(stack) {
  const template = flatten(Template.fromStack(stack).toJSON());
  const all = (type) => Object.values(template.Resources).filter(({ Type }) => Type === `AWS::${type}`);
  const resources = (type) => all(type).map(({ Properties }) => Properties);
  const statements = (role) =>
    resources('IAM::Policy')
      .filter(({ Roles }) => Roles[0].startsWith(`<${role}`))
      .flatMap(({ PolicyDocument }) => PolicyDocument.Statement);
  return {
    template,
    all,
    resources,
    statements,
    granted: (role) => byResource(statements(role)),
    settings: () => JSON.parse(resources('Lambda::Function')[0].Environment.Variables.TABLE_COPY_SETTINGS),
    output: (name) => Object.entries(template.Outputs).find(([id]) => id.startsWith(`orders${name}`))?.[1].Value,
  };
}

/** Synthesizes one copy named `orders`. `props` may be a function of the stack. */
export function synth(props = {}, stack = newStack()) {
  const copy = addCopy(stack, typeof props === 'function' ? props(stack) : props);
  return { copy, stack, ...inspect(stack) };
}
