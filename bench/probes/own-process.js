// Preloaded into `table-copy local`: runs each copy-segment thread as a process, whose memory is then one Lambda's.
const { fork } = require('node:child_process');
const threads = require('node:worker_threads');

const { Worker } = threads;

function workerProcess(runtime, { workerData, env }) {
  const child = fork(runtime, { env: { ...env, BENCH_HANDLER: workerData }, stdio: 'pipe' });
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
