// The npm package. It has no budget, and its SDK does not read the endpoint from the environment.
const { copy } = require('copy-dynamodb-table');
const transforms = require('./transforms');

const job = JSON.parse(process.argv[2]);
const config = {
  endpoint: new URL(process.env.AWS_ENDPOINT_URL_DYNAMODB).origin,
  region: 'us-east-1',
  accessKeyId: 'dummy',
  secretAccessKey: 'dummy',
  httpOptions: { agent: new (require('node:http').Agent)({ keepAlive: true }) },
};
const tables = { source: { tableName: job.source }, destination: { tableName: job.target } };

copy({ config, ...tables, transform: transforms[job.transform ?? 'default'] }, (error) => {
  if (error) throw error;
});
