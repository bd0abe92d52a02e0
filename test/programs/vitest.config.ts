import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.ts';

// The tests that need Chromium, Prometheus, curl or Python, which "npm test" leaves out.
export default defineConfig({ test: { ...base.test, include: ['test/programs/*.test.ts'], exclude: [] } });
