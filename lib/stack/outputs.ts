import { CfnOutput, Stack } from 'aws-cdk-lib';
import { ArnPrincipal, PolicyDocument, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import type { Functions } from './functions';
import type { Copy } from './resolve-props';
import { inOwnAccount } from './table-ref';
import { keyStatements, tableStatement, type Caller, type SideName } from './table-statements';

const CALLERS: Caller[] = ['plan', 'copySegment'];

/** The policies that the owner of one side's tables must attach, since this stack cannot. */
function addPolicies(scope: Construct, copy: Copy, side: SideName, functions: Functions): void {
  const stack = Stack.of(scope);
  const output = (id: string, description: string, statements: PolicyStatement[]) => {
    const value = stack.toJsonString(new PolicyDocument({ statements }));
    new CfnOutput(scope, `${side === 'source' ? 'Source' : 'Target'}${id}`, { description, value });
  };
  const principalOf = (caller: Caller) => new ArnPrincipal(functions[caller].role!.roleArn);
  const { roleArn, externalId, kmsKeyArn, tables } = copy[side];

  if (roleArn) {
    const conditions = externalId ? { StringEquals: { 'sts:ExternalId': externalId } } : undefined;
    output('RoleTrustPolicy', `The trust policy of the role in ${side}Access`, [
      new PolicyStatement({ actions: ['sts:AssumeRole'], principals: CALLERS.map(principalOf), conditions }),
    ]);
    output('RolePolicy', `The permissions of the role in ${side}Access`, [
      tableStatement(copy, side, CALLERS),
      ...keyStatements(copy, side, CALLERS),
    ]);
    return;
  }
  const [first, ...rest] = tables.filter((table) => !inOwnAccount(stack, table));
  if (!first) return;
  const abroad: Copy = { ...copy, [side]: { ...copy[side], tables: [first, ...rest] } };
  output(
    'TablePolicy',
    `The resource policy of the ${side} table, if it lies in another account`,
    CALLERS.map((caller) => tableStatement(abroad, side, [caller], [principalOf(caller)])),
  );
  if (!kmsKeyArn) return;
  output(
    'KeyPolicy',
    `Statements to add to the policy of the ${side} table's key, if it lies in another account`,
    CALLERS.flatMap((caller) => keyStatements(copy, side, [caller], [principalOf(caller)])),
  );
}

/** What `cdk deploy` prints: how to start the copy, and what is left to do in other accounts. */
export function addOutputs(scope: Construct, copy: Copy, stateMachine: IStateMachine, functions: Functions): void {
  const { region } = Stack.of(scope);
  new CfnOutput(scope, 'Console', {
    description: `Start and watch the copy ${copy.name} here`,
    value: `https://${region}.console.aws.amazon.com/states/home?region=${region}#/statemachines/view/${stateMachine.stateMachineArn}`,
  });
  new CfnOutput(scope, 'StartCommand', {
    description: `Starts the copy ${copy.name} as deployed`,
    value: `AWS_REGION=${region} npx table-copy start ${copy.name}`,
  });
  addPolicies(scope, copy, 'source', functions);
  addPolicies(scope, copy, 'target', functions);
}
