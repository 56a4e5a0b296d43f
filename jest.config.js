module.exports = {
  testMatch: ['<rootDir>/test/**/*.test.ts'],
  transform: { '\\.ts$': '<rootDir>/test/support/compile.js', 'p-map.+\\.js$': '<rootDir>/test/support/compile.js' },
  transformIgnorePatterns: ['/node_modules/(?!p-map/)'],
  moduleNameMapper: { '^cdk-table-copy/transform$': '<rootDir>/lib/transform/index.ts' },
  modulePathIgnorePatterns: ['<rootDir>/(dist|cdk.out|bench/node_modules)/'],
  globalSetup: '<rootDir>/scripts/jest-build.js',
  setupFiles: ['<rootDir>/test/support/offline.js'],
  testTimeout: 120_000,
};
