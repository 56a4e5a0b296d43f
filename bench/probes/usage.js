// Preloaded into each measured process: at exit it appends its CPU time and peak memory to the file BENCH_USAGE.
const { appendFileSync, readFileSync } = require('node:fs');
const { isMainThread } = require('node:worker_threads');

/** Linux carries getrusage's peak over from the parent process, which here holds the tables. */
const peakKb = () =>
  process.platform === 'linux'
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1])
    : process.resourceUsage().maxRSS;

if (isMainThread) {
  process.on('exit', () => {
    const { user, system } = process.cpuUsage();
    const usage = { worker: Boolean(process.send), cpuMicros: user + system, peakMb: peakKb() / 1024 };
    appendFileSync(process.env.BENCH_USAGE, `${JSON.stringify(usage)}\n`);
  });
}
