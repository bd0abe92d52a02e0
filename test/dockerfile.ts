import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

// Carries out the Dockerfile's steps in a folder, where no image can be built: tsx test/dockerfile.ts FOLDER
// Each stage is a folder of its own. Under root, "nobody" stands in for the image's user.

const [scratch] = process.argv.slice(2);
const isRoot = process.getuid() === 0;
const steps = readFileSync('Dockerfile', 'utf8').matchAll(/^([A-Z]+) (.*)$/gm);
const allowed = [...readFileSync('.dockerignore', 'utf8').matchAll(/^!(.*)$/gm)].map(
  ([, name]) => new RegExp(`^${name.replace('*', '.*')}$`),
);
const image = {};
let root;
const inStage = (text) => text.replace(/(?<=^|\s)\/(?=app|data|config)/g, `${root}/`);

for (const [, step, argument] of steps) {
  image[step] = argument;
  if (step === 'FROM') root = join(scratch, / AS (\w+)/.exec(argument)?.[1] ?? 'final');
  const folder = inStage(image.WORKDIR ?? '');
  if (step === 'WORKDIR') mkdirSync(folder, { recursive: true });
  if (step === 'RUN') {
    const command = inStage(argument).replace('chown node', `chown ${isRoot ? 'nobody' : process.getuid()}`);
    execFileSync('sh', ['-c', command], { cwd: folder, stdio: 'inherit' });
  }
  if (step !== 'COPY') continue;
  const [, stage, from, to] = /^(?:--from=(\w+) )?(\S+) (\S+)$/.exec(argument);
  if (stage) cpSync(join(scratch, stage, from), join(folder, to), { recursive: true, verbatimSymlinks: true });
  else
    for (const name of readdirSync(from).filter((one) => allowed.some((pattern) => pattern.test(one))))
      cpSync(name, join(folder, to, name), { recursive: true });
}

assert.equal(image.USER, 'node');
assert.ok(!existsSync(inStage('/app/node_modules/aws-cdk-lib')));
mkdirSync(inStage('/config'));
writeFileSync(
  inStage('/config/quota-canary.yaml'),
  'projects: { shop: { baseUrl: "http://127.0.0.1:8787", models: { gemini-3.8-flash: { rpd: 20 } } } }',
);
chmodSync(scratch, 0o755);
const options = {
  cwd: inStage('/app'),
  env: { GEMINI_API_KEY: 'dummy' },
  stdio: 'inherit',
  ...(isRoot && { uid: 65534, gid: 65534 }),
};
// The machine's own Node may lie where that user cannot reach it.
const node = spawnSync(process.execPath, ['--version'], { ...options, stdio: 'ignore' }).error
  ? join(root, 'node')
  : process.execPath;
if (node !== process.execPath) cpSync(process.execPath, node);
const argumentsOf = (...lists) =>
  lists
    .flatMap((list) => JSON.parse(list.slice(list.indexOf('['))))
    .slice(1)
    .map(inStage);
const isHealthy = () => spawnSync(node, argumentsOf(image.HEALTHCHECK), { ...options, stdio: 'ignore' }).status === 0;

assert.ok(!isHealthy(), 'Something is listening on port 8787 already.');
const monitor = spawn(node, argumentsOf(image.ENTRYPOINT, image.CMD), options);
const ended = once(monitor, 'exit');
try {
  for (let tries = 0; !isHealthy(); tries++, await sleep(300)) assert.ok(tries < 100, 'The health check never passed.');
  assert.equal((await fetch('http://127.0.0.2:8787/assets/app.js')).status, 200);
  assert.ok(existsSync(join(inStage(image.VOLUME), 'table')));
} finally {
  monitor.kill();
}
assert.deepEqual(await ended, [0, null]);
console.log('The Dockerfile’s steps gave a healthy monitor.');
