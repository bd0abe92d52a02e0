import { chmod, cp, rm } from 'node:fs/promises';
import { type BuildOptions, build } from 'esbuild';
import { COMMON, lambdaBundle } from './bundles.ts';

const installed: BuildOptions = { ...COMMON, packages: 'external', splitting: true };

await Promise.all(
  ['cli', 'cdk', 'client', 'dashboard', 'lambda'].map((folder) =>
    rm(`dist/${folder}`, { recursive: true, force: true }),
  ),
);
await Promise.all([
  build({ ...installed, entryPoints: ['infra/cli/main.ts'], outdir: 'dist/cli' }),
  build({ ...installed, entryPoints: ['infra/aws/quota-canary.ts', 'infra/aws/app.ts'], outdir: 'dist/cdk' }),
  build({ ...COMMON, platform: 'neutral', entryPoints: ['functions/client/index.ts'], outdir: 'dist/client' }),
  build({
    ...COMMON,
    platform: 'browser',
    target: ['es2022', 'safari17.5'],
    minify: true,
    entryPoints: { app: 'functions/dashboard/browser/main.ts', style: 'functions/dashboard/browser/style.css' },
    outdir: 'dist/dashboard',
  }),
  ...['tick', 'worker', 'http'].map((name) =>
    build(lambdaBundle(`functions/handlers/${name}.ts`, `dist/lambda/${name}`)),
  ),
]);
await cp('dist/dashboard', 'dist/lambda/http/dashboard', { recursive: true });
await chmod('dist/cli/main.js', 0o755);
