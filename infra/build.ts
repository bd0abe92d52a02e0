import { chmod, rm } from 'node:fs/promises';
import { type BuildOptions, build } from 'esbuild';
import { COMMON, lambdaBundle } from './bundles.ts';

const installed: BuildOptions = { ...COMMON, packages: 'external', splitting: true };

await Promise.all(
  ['cli', 'cdk', 'client', 'lambda'].map((folder) => rm(`dist/${folder}`, { recursive: true, force: true })),
);
await Promise.all([
  build({ ...installed, entryPoints: ['infra/cli/main.ts'], outdir: 'dist/cli' }),
  build({ ...installed, entryPoints: ['infra/aws/quota-canary.ts', 'infra/aws/app.ts'], outdir: 'dist/cdk' }),
  build({ ...COMMON, platform: 'neutral', entryPoints: ['functions/client/index.ts'], outdir: 'dist/client' }),
  ...['tick', 'worker', 'http'].map((name) =>
    build(lambdaBundle(`functions/handlers/${name}.ts`, `dist/lambda/${name}`)),
  ),
]);
await chmod('dist/cli/main.js', 0o755);
