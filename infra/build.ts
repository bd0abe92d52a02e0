import { chmod, rm } from 'node:fs/promises';
import { type BuildOptions, build } from 'esbuild';

const common: BuildOptions = { bundle: true, format: 'esm', platform: 'node', target: 'node20', logLevel: 'warning' };

// Splitting lets a command or a route load only what it uses.
const installed: BuildOptions = { ...common, packages: 'external', splitting: true };

/** A Lambda carries its own copy of every package. */
function lambda(name: string): BuildOptions {
  return {
    ...common,
    entryPoints: { index: `functions/handlers/${name}.ts` },
    outdir: `dist/lambda/${name}`,
    outExtension: { '.js': '.mjs' },
    splitting: true,
    minify: true,
    mainFields: ['module', 'main'],
    banner: {
      js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
    },
  };
}

await Promise.all(
  ['cli', 'cdk', 'client', 'lambda'].map((folder) => rm(`dist/${folder}`, { recursive: true, force: true })),
);
await Promise.all([
  build({ ...installed, entryPoints: ['infra/cli/main.ts'], outdir: 'dist/cli' }),
  build({ ...installed, entryPoints: ['infra/aws/quota-canary.ts', 'infra/aws/app.ts'], outdir: 'dist/cdk' }),
  build({ ...common, platform: 'neutral', entryPoints: ['functions/client/index.ts'], outdir: 'dist/client' }),
  ...['tick', 'worker', 'http'].map((name) => build(lambda(name))),
]);
await chmod('dist/cli/main.js', 0o755);
