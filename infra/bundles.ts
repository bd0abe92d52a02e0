import type { BuildOptions } from 'esbuild';

export const COMMON: BuildOptions = {
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
};

/** A Lambda carries its own copy of every package. Splitting lets a route load only what it uses. */
export function lambdaBundle(entry: string, outdir: string): BuildOptions {
  return {
    ...COMMON,
    entryPoints: { index: entry },
    outdir,
    outExtension: { '.js': '.mjs' },
    splitting: true,
    minify: true,
    alias: { '@aws-sdk/credential-provider-node': './functions/aws/lambda-credentials.ts' },
    mainFields: ['module', 'main'],
    banner: {
      js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
    },
  };
}
