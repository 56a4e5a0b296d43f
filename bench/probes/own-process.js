// Preloaded into `table-copy local`: runs each copy-segment thread as a process, whose memory is then one Lambda's.
const { fork } = require('node:child_process');
const threads = require('node:worker_threads');

const { Worker } = threads;

function workerProcess(runtime, { workerData, env, resourceLimits }) {
  // The thread's heap limits, which are Lambda's. V8's young generation is three semi-spaces.
  const execArgv = [
    `--max-semi-space-size=${Math.floor(resourceLimits.maxYoungGenerationSizeMb / 3)}`,
    `--max-old-space-size=${Math.round(resourceLimits.maxOldGenerationSizeMb)}`,
  ];
  const child = fork(runtime, { env: { ...env, BENCH_HANDLER: workerData }, execArgv, stdio: 'pipe' });
  // The state machine would retry it, and its peak would go unseen.
  child.on('exit', (_, signal) => {
    if (signal === 'SIGABRT') throw new Error('A worker ran out of memory.');
  });
  const exited = new Promise((resolve) => child.on('exit', resolve));
  const terminate = () => {
    child.kill();
    return exited;
  };
  return Object.assign(child, { postMessage: (message) => child.send(message), terminate });
}

if (process.env.BENCH_HANDLER) {
  threads.workerData = process.env.BENCH_HANDLER;
  threads.parentPort = { on: process.on.bind(process), postMessage: (message) => process.send(message) };
  for (const ending of ['SIGTERM', 'disconnect']) process.on(ending, () => process.exit());
} else {
  threads.Worker = function (runtime, options) {
    const isWorker = String(options?.workerData).endsWith('copy-segment.js');
    return isWorker ? workerProcess(runtime, options) : new Worker(runtime, options);
  };
}
