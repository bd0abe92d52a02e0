import { build } from 'esbuild';
import { expect, it } from 'vitest';
import { lambdaBundle } from '../../infra/bundles.ts';

it('a slash command’s cold start loads none of the large libraries that other routes need', async () => {
  const { metafile } = await build({
    ...lambdaBundle('functions/handlers/http.ts', 'out'),
    write: false,
    metafile: true,
  });
  const loaded = new Set(['out/index.mjs']);
  for (const file of loaded)
    for (const { path, kind, external } of metafile.outputs[file].imports)
      if (kind === 'import-statement' && !external) loaded.add(path);
  const largeIn = (files) =>
    new Set(
      [...files].flatMap((file) =>
        Object.keys(metafile.outputs[file].inputs).flatMap(
          (input) => /\/(luxon|hono|zod|prom-client|client-dynamodb)\//.exec(input)?.[1] ?? [],
        ),
      ),
    );
  expect([largeIn(loaded), largeIn(Object.keys(metafile.outputs)).size]).toEqual([new Set(), 5]);
});
