import { cpus } from 'node:os';
import { parseArgs } from 'node:util';

// npm run bench -- [PART...] [SCENARIO FILE...] [--weeks N] [--seed N] [--shape NAME]
const PARTS = ['alerts', 'warnings', 'startup', 'scale', 'usage', 'load', 'cost', 'client', 'dashboard', 'proxy'];
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    shape: { type: 'string' },
    weeks: { type: 'string', default: '10' },
    seed: { type: 'string', default: '7000' },
  },
});
const named = positionals.filter((word) => PARTS.includes(word));
const files = positionals.filter((word) => !PARTS.includes(word));

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}`);
for (const part of named.length > 0 ? named : PARTS) {
  const run = (await import(`./${part}.ts`))[part];
  await run({ weeks: Number(values.weeks), seed: Number(values.seed), files, shape: values.shape });
}
