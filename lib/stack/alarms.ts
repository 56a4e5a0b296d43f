import { Duration } from 'aws-cdk-lib';
import { Alarm, ComparisonOperator, TreatMissingData, type AlarmProps } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { Topic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { IStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import { copyMetric } from './copy-metric';
import type { Copy } from './resolve-props';

/** Alarms for a run that failed, one that a schedule could not start, and too long a time without a success. */
export function createAlarms(scope: Construct, copy: Copy, stateMachine: IStateMachine, missedRuns?: IQueue): Alarm[] {
  const alarms: Alarm[] = [];
  const add = (id: string, what: string, props: Pick<AlarmProps, 'metric'> & Partial<AlarmProps>) =>
    alarms.push(
      new Alarm(scope, id, {
        alarmDescription: `table-copy ${copy.name}: ${what}`,
        threshold: 1,
        evaluationPeriods: 1,
        treatMissingData: TreatMissingData.NOT_BREACHING,
        ...props,
      }),
    );

  // Step Functions counts these itself, so the alarm also sees a refused job and a Lambda that never started.
  add('FailedAlarm', `a run failed or was refused. See: table-copy status ${copy.name}`, {
    metric: stateMachine.metricFailed(),
  });
  if (missedRuns) {
    add('MissedAlarm', 'a schedule could not start a run. Its dead-letter queue says why; purge it afterwards.', {
      metric: missedRuns.metricApproximateNumberOfMessagesVisible(),
    });
  }
  if (copy.maxHoursBetweenRuns) {
    add('OverdueAlarm', `no run has succeeded for ${copy.maxHoursBetweenRuns} hours.`, {
      metric: copyMetric(copy.name, 'RunsSucceeded', { period: Duration.hours(1) }),
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      evaluationPeriods: copy.maxHoursBetweenRuns,
      treatMissingData: TreatMissingData.BREACHING,
    });
  }
  if (copy.alarmTopic) {
    const action = new SnsAction(Topic.fromTopicArn(scope, 'AlarmTopic', copy.alarmTopic));
    for (const alarm of alarms) alarm.addAlarmAction(action);
  }
  return alarms;
}
