import { counted, listed } from '../../../functions/common/words.ts';
import { readKeyNames } from '../../../functions/google/keys.io.ts';
import { asProblem, type Problem } from '../../../functions/google/problem.ts';
import { differingLine, problemText, problemWords } from '../../../functions/notifications/messages/google.ts';
import { inert } from '../../../functions/slack/text.ts';
import type { Fleet } from '../../../functions/targets/fleet.ts';
import { servedName } from '../../../functions/targets/fleet.ts';
import { differingLimits } from '../../../functions/targets/limits.ts';
import { plain } from '../../local/terminal.ts';
import { type Asked, askGoogle } from '../ask-google.ts';
import { type Checkup, failed, passed, skipped } from './checkup.ts';

export function problemCheckup(check: string, problem: Problem, cloudProject: string): Checkup {
  const { what, fix } = problemWords(problem, cloudProject);
  return failed(check, plain(inert(`${what} ${problem.detail}`), 'UTC'), fix);
}

async function examineProject({ cloud, quotas, state, problem, limitsProblem }: Asked): Promise<Checkup[]> {
  const { project } = cloud;
  if (problem)
    return [
      problemCheckup(problem.kind === 'credentials' ? 'Google sign-in' : `Usage of ${project}`, problem, project),
    ];
  const uncounted = quotas.filter(({ usage }) => !usage).map(({ target }) => servedName(target));
  const differing = quotas.flatMap(({ target }) =>
    differingLimits(target).map((kind) => plain(differingLine(target, kind), 'UTC')),
  );
  const notes = [
    uncounted.length > 0 && `Google has no figures of the last two weeks for ${listed(uncounted)}.`,
    state?.unwatched[0] &&
      plain(inert(`It also uses ${listed(state.unwatched)}, which the config does not list.`), 'UTC'),
  ];
  const usage = passed(`Usage of ${project}`, ['Cloud Monitoring can be read.', ...notes].filter(Boolean).join(' '));
  if (quotas[0]?.target.provider === 'vertex') return [usage];
  const keys = await readKeyNames(cloud).then(
    ({ size }) => passed(`Key names of ${project}`, `${counted(size, 'key')}.`),
    (error) =>
      skipped(`Key names of ${project}`, `keys will be shown by their IDs. ${problemText(asProblem(error), project)}`),
  );
  return [
    usage,
    limitsProblem
      ? problemCheckup(`Limits of ${project}`, limitsProblem, project)
      : passed(
          `Limits of ${project}`,
          [
            'Cloud Quotas can be read.',
            ...differing,
            ...(differing.length > 0 ? ['Google’s figures are used.'] : []),
          ].join(' '),
        ),
    keys,
  ];
}

export async function examineGoogle({ targets, config }: Fleet): Promise<Checkup[]> {
  const checkups = (
    await Promise.all((await askGoogle(targets, { zone: config.timezone })).map(examineProject))
  ).flat();
  return [...new Map(checkups.map((checkup) => [checkup.check, checkup])).values()];
}
