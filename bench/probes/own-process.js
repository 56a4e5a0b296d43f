// Preloaded into `table-copy local`: runs each copy-segment thread as a process, whose memory is then one Lambda's.
const { fork } = require('node:child_process');
const threads = require('node:worker_threads');

const { Worker } = threads;

/** The heap limits that Lambda's Node.js runtime derives from a function's memory. V8 collects later under higher ones. */
function heapFlags(memoryMb) {
  const young = Math.floor(memoryMb / 10);
  return [`--max-semi-space-size=${young >> 1}`, `--max-old-space-size=${memoryMb - young}`];
}

function workerProcess(runtime, { workerData, env }) {
  const execArgv = heapFlags(Number(process.env.BENCH_LAMBDA_MB));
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
