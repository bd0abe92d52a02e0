import { isMap, parseDocument } from 'yaml';
import { UsageError } from '../../../functions/common/usage-error.ts';
import type { Draft } from './draft.ts';

/**
 * The file with more projects. They are put in as text, so that every other line stays as it was typed: a YAML printer
 * would write `{ rpd: 10,000 }` as two keys.
 */
export function withProjects(
  text: string,
  file: string,
  added: Draft['projects'],
  print: (value: object) => string,
): string {
  const projects = parseDocument(text, { schema: 'failsafe', uniqueKeys: false }).get('projects');
  if (!isMap(projects) || !projects.range)
    throw new UsageError(`The projects of ${file} are not written out in place, so add to them by hand.`);
  const [start, end] = projects.range;
  if (projects.flow)
    return `${text.slice(0, start + 1)} ${JSON.stringify(added).slice(1, -1)},${text.slice(start + 1)}`;
  const indent = /[ ]*$/.exec(text.slice(0, start))?.[0] ?? '';
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const lines = print(added)
    .trimEnd()
    .split('\n')
    .map((line) => indent + line + newline);
  const lineEnd = text.indexOf('\n', end - 1) + 1;
  return lineEnd === 0
    ? text + newline + lines.join('')
    : text.slice(0, lineEnd) + lines.join('') + text.slice(lineEnd);
}
