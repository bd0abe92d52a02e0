import { unique } from '../../../functions/common/lists.ts';
import { UsageError } from '../../../functions/common/usage-error.ts';
import { listed } from '../../../functions/common/words.ts';
import { cloudProject as cloudProjectType, readModel } from '../../../functions/config/values.ts';
import { CloudReader } from '../../../functions/google/api.io.ts';
import { readFigures } from '../../../functions/google/figures.io.ts';
import { windowFrom } from '../../../functions/google/figures.ts';
import { asProblem } from '../../../functions/google/problem.ts';
import { quotaNameOf } from '../../../functions/google/quotas.ts';
import { readVertexSteps } from '../../../functions/google/vertex-figures.io.ts';
import { problemText } from '../../../functions/notifications/messages/google.ts';
import { quotaDay } from '../../../functions/providers/developer-api/calendar.ts';
import { localGoogle } from '../../local/google.ts';
import { remark } from '../../local/terminal.ts';
import { network } from '../setup.ts';

export function checkedCloudProject(typed: string): string {
  const { data, error } = cloudProjectType.safeParse(typed);
  if (error) throw new UsageError(`--cloud-project ${error.issues[0]?.message}`);
  return data;
}

/** The models that a project has used in the last two weeks, by the IDs among `visible` where its key could list those. */
export async function modelsInUse(cloudProject: string, visible: string[], isVertex: boolean): Promise<string[]> {
  const cloud = new CloudReader({ google: localGoogle(), fetch: network.fetch }, cloudProject);
  const window = windowFrom(0, quotaDay, network.now());
  const reading = isVertex
    ? readVertexSteps(cloud, window).then((places) => [...places.keys()].map((place) => place.replace(/@[^@]*$/, '')))
    : readFigures(cloud, window, ['generate', 'embed'], []).then((figures) => figures.map(({ model }) => model));
  const models = await reading.catch((error) => {
    const problem = asProblem(error);
    throw new UsageError(
      `${problemText(problem, cloudProject)}\nTo write the config first, name the models with --model.`,
    );
  });
  const names = unique(models.flatMap((model) => readModel(model) ?? [])).sort();
  const idOf = (name: string): string | undefined =>
    [name, ...visible].find((id) => visible.includes(id) && quotaNameOf(id, undefined, new Set([name])) === name);
  const unmatched = isVertex ? [] : names.filter((name) => !idOf(name));
  if (names.length > 0) remark(`${cloudProject} has used ${listed(names, 100)} in the last two weeks.`);
  if (unmatched.length > 0)
    remark(
      `Those are the names of Google’s quotas, and a model’s ID may add "-preview". Set the project’s key first to have the IDs looked up, or let "quota-canary doctor" check ${listed(unmatched)}.`,
    );
  return names.map((name) => idOf(name) ?? (isVertex ? name : name.replace(/embedding-1\.0$/, 'embedding-001')));
}
