import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/programs/**'],
    tags: [{ name: 'slow', description: 'Plays a large fleet or many runs, or waits long on the real clock.' }],
    testTimeout: 170_000,
    hookTimeout: 60_000,
    // A wait ends as soon as its condition holds, so only a failing test feels this.
    expect: { poll: { timeout: 45_000, interval: 25 } },
    setupFiles: ['test/support/clear-of-midnight.ts'],
    // Many tests wait for a process of their own, so there is work for more workers than cores.
    maxWorkers: availableParallelism() + 1,
    // Tests share no state, and loading the AWS SDK once for each file would double the run.
    isolate: false,
    env: { AWS_EC2_METADATA_DISABLED: 'true', AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' },
  },
});
