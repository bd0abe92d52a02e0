import { existsSync } from 'node:fs';
import { stringify } from 'yaml';
import { UsageError } from '../../functions/common/usage-error.ts';
import { parseConfig } from '../../functions/config/parse.ts';
import { baseUrl as baseUrlType } from '../../functions/config/values.ts';
import { counted, listed } from '../../functions/slack/text.ts';
import type { Config } from '../../functions/targets/fleet.ts';
import { requestsPerDay } from '../../functions/targets/limits.ts';
import { CONFIG_NAME, findConfig } from '../local/config-file.ts';
import { writeText } from '../local/files.ts';
import { print, wrapped } from '../local/terminal.ts';
import type { Draft, InitOptions } from './init/draft.ts';
import { fromFlags } from './init/flags.ts';
import { keyFor, loadEnvironment, missingKey, projectsOf } from './setup.ts';

const FEWEST_RPD_TO_WATCH = 100;

async function draftFor(options: InitOptions, file: string): Promise<Draft> {
  if (options.model || !process.stdin.isTTY) return fromFlags(options);
  return (await import('./init/questions.ts')).fromQuestions(options, file).catch((error: Error) => {
    throw error.name === 'ExitPromptError' ? new UsageError(`Stopped, and ${file} was not written.`) : error;
  });
}

async function nextSteps({ targets }: Config): Promise<string[]> {
  const small = targets.filter((target) => requestsPerDay(target) < FEWEST_RPD_TO_WATCH).map(({ id }) => id);
  const lines =
    small.length > 0
      ? [
          `${listed(small)}: below 100 requests a day, probes alone will miss most outages. Have the application report what it sees (docs/applications.md).`,
        ]
      : [];
  for (const target of projectsOf(targets)) if (!(await keyFor(target))) lines.push(missingKey(target));
  return [
    ...lines,
    'Next: "quota-canary doctor" checks the set-up, "plan" shows what it will notice, and "run" starts it.',
  ];
}

export async function init(options: InitOptions): Promise<void> {
  const file = findConfig(options.config) ?? CONFIG_NAME;
  if (existsSync(file) && !options.force)
    throw new UsageError(`${file} exists already. Edit it, or add --force to replace it.`);
  // Checked first, since a key is about to be sent there.
  const { data: baseUrl, error } = baseUrlType.optional().safeParse(options.baseUrl);
  if (error) throw new UsageError(`--base-url ${error.issues[0]?.message}`);
  loadEnvironment(options);
  const text = `# Every key is described in docs/config.md.\n${stringify(await draftFor({ ...options, baseUrl }, file), { schema: 'failsafe' })}`;
  const config = parseConfig(text, `(not written) ${file}`);
  writeText(file, text);
  print(
    wrapped(
      [`Wrote ${file}, with ${counted(config.targets.length, 'target')}.`, ...(await nextSteps(config))].join('\n'),
    ),
  );
}
