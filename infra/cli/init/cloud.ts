import { unique } from '../../../functions/common/lists.ts';
import { UsageError } from '../../../functions/common/usage-error.ts';
import { cloudProject as cloudProjectType, readModel } from '../../../functions/config/values.ts';
import { CloudReader } from '../../../functions/google/api.io.ts';
import { readFigures } from '../../../functions/google/figures.io.ts';
import { windowFrom } from '../../../functions/google/figures.ts';
import { asProblem } from '../../../functions/google/problem.ts';
import { quotaNameOf } from '../../../functions/google/quotas.ts';
import { problemWords } from '../../../functions/notifications/messages/google.ts';
import { quotaDay } from '../../../functions/providers/developer-api/calendar.ts';
import { listed } from '../../../functions/slack/text.ts';
import { localGoogle } from '../../local/google.ts';
import { remark } from '../../local/terminal.ts';
import { network } from '../setup.ts';

export function checkedCloudProject(typed: string): string {
  const { data, error } = cloudProjectType.safeParse(typed);
  if (error) throw new UsageError(`--cloud-project ${error.issues[0]?.message}`);
  return data;
}

/** The models that a project has used in the last two weeks, by the IDs among `visible` where its key could list those. */
export async function modelsInUse(cloudProject: string, visible: string[]): Promise<string[]> {
  const cloud = new CloudReader({ google: localGoogle(), fetch: network.fetch }, cloudProject);
  const figures = await readFigures(cloud, windowFrom(0, quotaDay, network.now()), ['generate', 'embed'], []).catch(
    (error) => {
      const problem = asProblem(error);
      const { what, fix } = problemWords(problem, cloudProject);
      throw new UsageError(
        `${what} ${problem.detail}\n${fix}\nTo write the config first, name the models with --model.`,
      );
    },
  );
  const names = unique(figures.flatMap(({ model }) => readModel(model) ?? [])).sort();
  const idOf = (name: string): string | undefined =>
    [name, ...visible].find((id) => visible.includes(id) && quotaNameOf(id, undefined, new Set([name])) === name);
  const unmatched = names.filter((name) => !idOf(name));
  if (names.length > 0) remark(`${cloudProject} has used ${listed(names, 100)} in the last two weeks.`);
  if (unmatched.length > 0)
    remark(
      `Google’s quotas may name a model otherwise than its ID, as without "-preview". "quota-canary doctor" checks ${listed(unmatched)}.`,
    );
  return names.map((name) => idOf(name) ?? name);
}
