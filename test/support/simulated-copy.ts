import pMap from 'p-map';
import { WORKER } from '../../lib/bundle/worker';
import { finalize } from '../../lib/run/finalize';
import { readErrors } from '../../lib/run/operate';
import { plan } from '../../lib/run/plan';
import type { Report } from '../../lib/run/report';
import type { Services } from '../../lib/run/services';
import { Store } from '../../lib/run/store';
import { copySegment } from '../../lib/segment/worker';
import { unknownTransform } from '../../lib/transform/module';
import * as passThrough from '../../transforms/default';
import { memoryDynamo } from './memory-dynamo';
import { memoryBucket, memoryRunTable } from './memory-stores';
import { virtualClock } from './virtual-clock';

const STEPS = { plan, copySegment, finalize };
const RETRIES = 6;

/**
 * The real Plan, worker and Finalize in this process, on a virtual clock, with the tables `source` and `target` in
 * memory. A transform, if given, is deployed under the name `custom`. Every field of the result may be replaced.
 */
export function simulatedCopy({
  seed = 1,
  latency = 10,
  timeoutMs = WORKER.timeoutSeconds * 1000,
  transform = undefined,
  job = {},
  allow = 'anything',
  settings = {},
} = {}) {
  const clock = virtualClock(seed);
  const dynamo = memoryDynamo(clock, { latency });
  const runTable = memoryRunTable(clock, { latency: Math.min(latency, 10) });
  const bucket = memoryBucket(clock, { latency: 3 * latency });
  const running = new Set<string>();
  let executions = 0;

  const deployed = { source: 'source', target: 'target', ...(transform && { transform: 'custom' }), ...job };
  const services: Services = {
    settings: {
      copy: 'test',
      deployment: { job: deployed, allow },
      runTable: 'runs',
      bucket: 's3://memory',
      retentionDays: 90,
      memoryMb: WORKER.memoryMb,
      checkpointMs: WORKER.checkpointMs,
      ...settings,
    },
    clock,
    runTable,
    bucket,
    connect: () => dynamo.client,
    loadTransform(name) {
      if (!copy.transforms[name]) throw unknownTransform(name, Object.keys(copy.transforms));
      return copy.transforms[name];
    },
    secret: async () => 'a secret that is long enough for pseudonyms',
    isRunning: async (execution) => running.has(execution),
    log: (level, message, fields) => void copy.logs.push({ level, message, ...fields }),
    publish: (metrics) => void copy.metrics.push(metrics),
  };

  /** A Task of the state machine, with its retrier. */
  async function task(execution: string, step: keyof typeof STEPS, request) {
    for (let attempt = 0; ; attempt++) {
      if (!running.has(execution)) throw new Error('The execution was stopped.');
      try {
        const result = await copy.invoke(step, request);
        copy.payloads.push(request, result);
        return result;
      } catch (error) {
        if (['Refusal', 'RunHalted'].includes(error.name) || attempt === RETRIES) throw error;
        copy.crashes.push(error);
        await clock.sleep(clock.random() * 2000 * 2 ** attempt);
      }
    }
  }

  async function stateMachine(execution: string, input) {
    let step = await task(execution, 'plan', { input, execution });
    do {
      const { runId, pass, segments, concurrency } = step;
      let failed = false;
      const child = async (segment: number) => {
        let request = { runId, pass, segment, done: false };
        while (!request.done && !failed) request = await task(execution, 'copySegment', request);
      };
      await pMap(segments, child, { concurrency }).catch(() => (failed = true));
      step = await task(execution, 'finalize', { execution, pass });
    } while (step.next === 'map');
    return reportIn(step);
  }

  const copy = {
    clock,
    dynamo,
    runTable,
    bucket,
    services,
    store: new Store(runTable, bucket, clock),
    transforms: {
      default: { module: passThrough, hash: 'default' },
      ...(transform && { custom: { module: transform, hash: 'first' } }),
    },
    logs: [],
    metrics: [],
    payloads: [],
    /** The errors that made the state machine retry a Lambda. */
    crashes: [],

    /** Runs one step's code, against `through` if a caller is to have faults of its own. */
    call: (step: keyof typeof STEPS, request, through = services) =>
      STEPS[step](through, structuredClone(request), { remainingMs: timeoutMs }),
    /** One Lambda invocation. */
    invoke: (step: keyof typeof STEPS, request) => copy.call(step, request),

    /** Starts an execution. Time moves only inside `clock.run`. */
    start(input = {}) {
      const execution = `arn:execution:${++executions}`;
      running.add(execution);
      const report: Promise<Report> = stateMachine(execution, input).finally(() => running.delete(execution));
      report.catch(() => undefined);
      /** As StopExecution, with its event lost. */
      const abandon = () => void running.delete(execution);
      const stop = async () => (abandon(), reportIn(await copy.invoke('finalize', { execution, ended: 'ABORTED' })));
      return { execution, report, abandon, stop };
    },
    /** Runs an execution to its report. Rejects if Plan refuses it. */
    run: (input = {}) => clock.run(copy.start(input).report),
    wait: (ms: number) => clock.run(clock.sleep(ms)),
    errors: (runId: string) => clock.run(Array.fromAsync(readErrors(copy.store, runId))),
  };
  return copy;
}

const reportIn = (result): Report => result.report ?? (result.cause && JSON.parse(result.cause));
