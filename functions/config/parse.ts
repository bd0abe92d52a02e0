import { dig } from '../common/json.ts';
import { groupBy } from '../common/lists.ts';
import { sum } from '../common/numbers.ts';
import { redact } from '../common/redact.ts';
import { UsageError } from '../common/usage-error.ts';
import type { Config } from '../targets/fleet.ts';
import { type ParsedYaml, type Problem, parseYaml } from './document.ts';
import { entriesOf, type Fault, relationFaults } from './relations.ts';
import { resolveConfig } from './resolve.ts';
import { configSchema } from './schema.ts';

export const MOST_CONFIG_BYTES = 2 * 1024 * 1024;
const MOST_TARGETS = 5000;
const MOST_PROBLEMS_SHOWN = 100;

export function refuse(file: string, problems: Problem[]): never {
  const lines = problems
    .slice(0, MOST_PROBLEMS_SHOWN)
    .sort((a, b) => a.line - b.line)
    .map(({ line, path, message }) => {
      return `${file}:${line}: ${path.length > 0 ? path.map(String).join('.') : 'the file'} ${message}`;
    });
  if (problems.length > lines.length) lines.push(`…and ${problems.length - lines.length} more.`);
  throw new UsageError(redact(lines.join('\n')));
}

/** One mistake in an anchor comes back wherever that is used, and must not crowd the others out. */
function eachKindFirst(faults: Fault[]): Fault[] {
  const kinds = [...groupBy(faults, ({ path, message }) => `${String(path.at(-1))} ${message}`).values()];
  return [...kinds.flatMap((kind) => kind.slice(0, 1)), ...kinds.flatMap((kind) => kind.slice(1))];
}

function locationCount(project: unknown): number {
  return String(dig(project, 'vertex', 'locations') ?? dig(project, 'vertex', 'location')).split(',').length;
}

/** Checks the config that stands at `root` in a parsed file. */
export function checkConfig(yaml: ParsedYaml, file: string, root: string[] = []): Config {
  if (yaml.data === undefined && yaml.problems.length > 0) refuse(file, yaml.problems);
  const data = dig(yaml.data, ...root);
  // Counted before anything else, since anchors let a small file name millions.
  const targets = sum(
    entriesOf(dig(data, 'projects')).map(
      ([, project]) => entriesOf(dig(project, 'models')).length * locationCount(project),
    ),
  );
  if (targets > MOST_TARGETS) {
    const found = targets.toLocaleString('en-US');
    throw new UsageError(
      `${file} names ${found} targets, and one monitor watches at most 5,000. Split it between several.`,
    );
  }
  const parsed = configSchema.safeParse(data);
  const faults = [...(parsed.error?.issues ?? []), ...relationFaults(data)];
  if (parsed.data && faults.length + yaml.problems.length === 0) return resolveConfig(parsed.data);
  const problems = eachKindFirst(faults).map(({ path, message }, index) => {
    const whole = [...root, ...path];
    return { line: index < MOST_PROBLEMS_SHOWN ? yaml.lineOf(whole) : 0, path: whole, message };
  });
  return refuse(file, [...yaml.problems, ...problems]);
}

export function parseConfig(text: string, file: string): Config {
  return checkConfig(parseYaml(text), file);
}
