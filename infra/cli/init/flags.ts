import { UsageError } from '../../../functions/common/usage-error.ts';
import { listed } from '../../../functions/common/words.ts';
import { RATE_LIMIT_PAGE, readModel } from '../../../functions/config/values.ts';
import { GOOGLE_URL } from '../../../functions/targets/fleet.ts';
import { localZone, remark } from '../../local/terminal.ts';
import { keyFor } from '../setup.ts';
import { checkedCloudProject, modelsInUse } from './cloud.ts';
import { type Draft, type InitOptions, keyNamesOf, type Limits } from './draft.ts';
import { listModels } from './models.ts';

function limitsFor(flag: string, options: InitOptions): [string, Limits] {
  const [model = '', rpd = options.rpd] = flag.split('=').map((part) => part.trim());
  if (!rpd && !options.cloudProject && !options.vertex)
    throw new UsageError(
      `${model} needs its limit of requests a day. Give it as --model ${model}=10000, or with --rpd, or add --cloud-project to have it read from Google. Google shows your limits at ${RATE_LIMIT_PAGE}`,
    );
  return [readModel(model) ?? model, { rpd, rpm: options.rpm, tpm: options.tpm }];
}

async function modelsOf(
  name: string,
  names: string[],
  cloudProject: string | undefined,
  options: InitOptions,
): Promise<Record<string, Limits>> {
  // A key for Vertex AI must not be sent to the Developer API to list its models.
  const key = !options.vertex && (await keyFor({ keyNames: keyNamesOf(name, names) }));
  const visible = key ? await listModels(options.baseUrl ?? GOOGLE_URL, key) : [];
  const flags =
    options.model ?? (cloudProject ? await modelsInUse(cloudProject, visible, options.vertex !== undefined) : []);
  const models = Object.fromEntries(flags.map((flag) => limitsFor(flag, options)));
  const unseen = Object.keys(models).filter((model) => !visible.includes(model));
  if (visible.length > 0 && (flags.length === 0 || unseen.length > 0))
    remark(
      `The key of ${name} ${unseen.length > 0 ? `does not see ${listed(unseen)}. It ` : ''}sees ${listed(visible, 100)}.`,
    );
  if (flags.length > 0) return models;
  throw new UsageError(
    cloudProject
      ? `Google shows no Gemini requests in ${cloudProject} in the last two weeks. Name its models, as in --model gemini-3.8-flash.`
      : 'init cannot ask questions, since its input is not a terminal. Name the models with flags, as in: quota-canary init --project checkout --model gemini-3.8-flash=10000',
  );
}

/** `others` are the projects that the file has already. */
export async function fromFlags(options: InitOptions, others: string[]): Promise<Draft> {
  const { baseUrl, channel } = options;
  const cloudProjects = options.cloudProject?.map(checkedCloudProject);
  const names = options.project ?? cloudProjects?.map((id) => id.replace(/^.*:/, '')) ?? ['default'];
  if (cloudProjects && cloudProjects.length !== names.length)
    throw new UsageError('Give one --project for each --cloud-project, in the same order, or none.');
  const projects: Draft['projects'] = {};
  for (const [index, name] of names.entries()) {
    const cloudProject = cloudProjects?.[index];
    projects[name] = {
      baseUrl,
      cloudProject,
      vertex: options.vertex && { location: options.vertex.join(', ') },
      models: await modelsOf(name, [...others, ...names], cloudProject, options),
    };
  }
  return { slack: channel ? { channel } : undefined, timezone: options.timezone ?? localZone(), projects };
}
