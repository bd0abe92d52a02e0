import { listed, number } from '../../common/words.ts';
import { NEEDS, type Problem, QUOTAS } from '../../google/problem.ts';
import { bullets, context, type Message, say, section } from '../../slack/blocks.ts';
import { code, inert } from '../../slack/text.ts';
import type { Target } from '../../targets/fleet.ts';
import { differingLimits, type LimitKind, type ResolvedTarget } from '../../targets/limits.ts';

// What is said, once each, about reading a project from Google Cloud.

/** What is wrong and what to do, as plain sentences. */
export function problemWords({ kind, service, detail }: Problem, cloudProject: string): { what: string; fix: string } {
  if (/serviceusage\.services\.use|serviceUsageConsumer|requires a quota project/.test(detail))
    return {
      what: 'Google has no project to count the monitor’s reads against.',
      fix: `Run "gcloud auth application-default set-quota-project ${cloudProject}". The account needs roles/serviceusage.serviceUsageConsumer there.`,
    };
  switch (kind) {
    case 'credentials':
      return {
        what: 'The monitor cannot sign in to Google Cloud.',
        fix: 'On your own machine, run "gcloud auth application-default login" or set GOOGLE_APPLICATION_CREDENTIALS. On AWS, run the lines that "quota-canary gcloud --deployed" prints.',
      };
    case 'api':
      return {
        what: `The API ${service} is turned off.`,
        fix: `Run "gcloud services enable ${service} --project=PROJECT" for the project that Google’s message names, which is that of the credentials and may not be ${cloudProject}.`,
      };
    case 'billing':
      return {
        what: `Google gives no figures for ${cloudProject}, as it or the project of the monitor’s credentials has no billing account.`,
        fix: 'Google’s message names the project. Linking billing would end its free tier. To keep that, remove cloudProject, give its limits in the config, and have applications report their calls.',
      };
    case 'role':
      return {
        what: `The monitor may not read ${service} in ${cloudProject}, or there is no such project.`,
        fix: `Check the project’s ID, and grant ${NEEDS[service]}. "quota-canary gcloud" prints the lines.`,
      };
    case 'outage':
      return {
        what: `Google Cloud (${service}) is not answering as it should.`,
        fix: 'This usually passes by itself.',
      };
    case 'late':
      return {
        what: `Google’s figures for ${cloudProject} are late or missing.`,
        fix: `If this lasts, check that the project’s API key belongs to ${cloudProject}.`,
      };
  }
}

export function problemMessage({ cloudProject, project }: Target, problem: Problem): Message {
  const { what, fix } = problemWords(problem, cloudProject ?? '');
  const lost =
    problem.service === QUOTAS
      ? `Without it, the daily limits of ${code(project)} are not known. You can also give each model’s \`rpd\` in the config.`
      : 'Until that is mended, usage is shown with its age or from applications’ reports. Probes and their alerts go on, and this says nothing about Gemini.';
  return {
    text: inert(what),
    blocks: [...section(`⚪ *${inert(what)}* ${lost}`, inert(fix)), ...context(code(problem.detail))],
  };
}

export function unwatchedMessage({ project }: Target, models: string[]): Message {
  return say(
    `⚪ ${code(project)} is using ${listed(models.map(code), 10)}, which the config does not list.`,
    'Add a model to the project’s `models` to have its quota watched. This is said only once.',
  );
}

export function differingLine(target: ResolvedTarget, kind: LimitKind): string {
  const figure = (limit: Target[LimitKind]): string => (typeof limit === 'number' ? number(limit) : 'unlimited');
  return `Google gives ${code(target.id)} an ${kind} of ${figure(target.listed[kind])}, and the config says ${figure(target.configured[kind])}.`;
}

export function differingLimitsMessage(targets: ResolvedTarget[]): Message {
  return say(
    '⚪ The config’s limits differ from Google’s, which the monitor uses. Correct or remove them.',
    ...bullets(
      targets.flatMap((target) => differingLimits(target).map((kind) => differingLine(target, kind))).slice(0, 20),
    ),
  );
}

/** For the command line. */
export function problemText(problem: Problem, cloudProject: string): string {
  const { what, fix } = problemWords(problem, cloudProject);
  return `${what} ${problem.detail}\n${fix}`.replace(/[^\P{Cc}\n]/gu, ' ');
}
