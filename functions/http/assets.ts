import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { ICON } from '../dashboard/pages/icons.ts';
import { REPORT_STYLE } from '../report/formats/page.ts';

export interface Assets {
  files: Map<string, { type: string; text: string }>;
  /** Changes with their content, so a browser may keep them for good. */
  version: string;
}

export async function readAssets(folder: URL): Promise<Assets> {
  const read = (name: string): Promise<string> => readFile(new URL(name, folder), 'utf8');
  const files = new Map([
    ['app.js', { type: 'text/javascript', text: await read('app.js') }],
    ['style.css', { type: 'text/css', text: (await read('style.css')) + REPORT_STYLE }],
    ['icon.svg', { type: 'image/svg+xml', text: ICON }],
  ]);
  return {
    files,
    version: createHash('sha256')
      .update(JSON.stringify([...files]))
      .digest('hex')
      .slice(0, 10),
  };
}
