import { existsSync } from 'node:fs';
import { stringify } from 'yaml';
import { UsageError } from '../../functions/common/usage-error.ts';
import { counted, listed } from '../../functions/common/words.ts';
import { MOST_CONFIG_BYTES, parseConfig } from '../../functions/config/parse.ts';
import { baseUrl as baseUrlType } from '../../functions/config/values.ts';
import { isTooSparse } from '../../functions/planning/plan.ts';
import type { Config } from '../../functions/targets/fleet.ts';
import { NO_CHANNEL } from '../../functions/targets/fleet.ts';
import { CONFIG_NAME, findConfig } from '../local/config-file.ts';
import { fromEnvironment, loadEnvironment } from '../local/environment.ts';
import { readText, writeText } from '../local/files.ts';
import { print, wrapped } from '../local/terminal.ts';
import { withProjects } from './init/add-projects.ts';
import type { Draft, InitOptions } from './init/draft.ts';
import { fromFlags } from './init/flags.ts';
import { mayAuthorise, missingKey, projectsOf } from './setup.ts';

async function draftFor(options: InitOptions, file: string, others: string[]): Promise<Draft> {
  if (options.model || options.cloudProject || options.vertex || !process.stdin.isTTY)
    return fromFlags(options, others);
  return (await import('./init/questions.ts')).fromQuestions(options, file).catch((error: Error) => {
    throw error.name === 'ExitPromptError' ? new UsageError(`Stopped, and ${file} was not written.`) : error;
  });
}

function slackSteps({ channel }: Config): string[] {
  if (channel === NO_CHANNEL || fromEnvironment('SLACK_BOT_TOKEN')) return [];
  return [
    'To connect Slack, with no public address:',
    '• At https://api.slack.com/apps, create an app from the manifest that "quota-canary manifest" prints, and install it.',
    '• Put its Bot User OAuth Token in .env as SLACK_BOT_TOKEN, and an app-level token with the scope connections:write as SLACK_APP_TOKEN.',
    '• In the channel, type /invite @quota-canary.',
  ];
}

async function nextSteps(config: Config): Promise<string[]> {
  const { targets } = config;
  const small = targets
    .filter((target) => !target.cloudProject && target.probe && isTooSparse(target))
    .map(({ id }) => id);
  const lines =
    small.length > 0
      ? [
          `${listed(small)}: with so small a quota, probes alone will miss most outages. Have the application report what it sees (docs/applications.md).`,
        ]
      : [];
  for (const target of projectsOf(targets)) if (!(await mayAuthorise(target))) lines.push(missingKey(target));
  return [
    ...lines,
    ...(targets.some(({ cloudProject }) => cloudProject)
      ? ['"quota-canary gcloud" prints the lines that let the monitor read from Google Cloud.']
      : []),
    ...slackSteps(config),
    'Next: "quota-canary doctor" checks the set-up, "plan" shows what it will notice, and "run" starts it.',
  ];
}

function asYaml(value: object): string {
  return stringify(value, { schema: 'failsafe' });
}

/** A lone project also takes GEMINI_API_KEY, and stops doing so when it gets company, which `nextSteps` then points out. */
function extended(before: string, file: string, { projects, slack }: Draft): string {
  const { targets } = parseConfig(before, file);
  const known = targets.map(({ project }) => project);
  const twin = targets.find((target) =>
    Object.values(projects).some(
      ({ cloudProject, vertex }) =>
        cloudProject === target.cloudProject && Boolean(vertex) === (target.provider === 'vertex'),
    ),
  );
  if (twin) throw new UsageError(`${file} watches ${twin.cloudProject} already, as the project ${twin.project}.`);
  const taken = Object.keys(projects).filter((name) => known.includes(name));
  if (taken.length > 0)
    throw new UsageError(
      `${file} has the project ${listed(taken)} already. Add "cloudProject: ID" to it by hand, or choose another name with --project.`,
    );
  return withProjects(
    before,
    file,
    Object.fromEntries(
      Object.entries(projects).map(([name, project]) => [name, { channel: slack?.channel, ...project }]),
    ),
    asYaml,
  );
}

export async function init(options: InitOptions): Promise<void> {
  const file = findConfig(options.config) ?? CONFIG_NAME;
  const before = existsSync(file) && !options.force ? readText(file, MOST_CONFIG_BYTES) : undefined;
  if (before !== undefined && !options.cloudProject)
    throw new UsageError(
      `${file} exists already. Edit it, add a project to it with --cloud-project, or add --force to replace it.`,
    );
  const known = before === undefined ? [] : projectsOf(parseConfig(before, file).targets).map(({ project }) => project);
  // Checked first, since a key is about to be sent there.
  const { data: baseUrl, error } = baseUrlType.optional().safeParse(options.baseUrl);
  if (error) throw new UsageError(`--base-url ${error.issues[0]?.message}`);
  loadEnvironment(options);
  const draft = await draftFor({ ...options, baseUrl }, file, known);
  const text =
    before === undefined
      ? `# Every key is described in docs/config.md.\n${asYaml(draft)}`
      : extended(before, file, draft);
  const config = parseConfig(text, `(not written) ${file}`);
  writeText(file, text);
  const done = before === undefined ? `Wrote ${file}` : `Added ${listed(Object.keys(draft.projects))} to ${file}`;
  print(
    wrapped(
      [
        `${done}, with ${counted(config.targets.length, 'target')}${before === undefined ? '' : ' in all'}.`,
        ...(await nextSteps(config)),
      ].join('\n'),
    ),
  );
}
