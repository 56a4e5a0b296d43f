// `node scripts/offline.js COMMAND...` runs a command in the tests' environment, which cannot reach AWS.
require('../test/support/offline');
const { spawnSync } = require('node:child_process');

const [command, ...args] = process.argv.slice(2);
process.exitCode = spawnSync(command, args, { stdio: 'inherit' }).status ?? 1;
