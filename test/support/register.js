// `node -r ./test/support/register.js` lets a plain script require TypeScript, offline, as tests do.
require('./offline');
const { readFileSync } = require('node:fs');
const compile = require('./compile');

require.extensions['.ts'] = (module, file) =>
  module._compile(compile.process(readFileSync(file, 'utf8'), file).code, file);
