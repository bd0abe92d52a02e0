import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/programs/**'],
    testTimeout: 90_000,
    hookTimeout: 60_000,
    maxWorkers: '100%',
    // Tests share no state, and loading the AWS SDK once for each file would double the run.
    isolate: false,
    env: { AWS_EC2_METADATA_DISABLED: 'true', AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' },
  },
});
