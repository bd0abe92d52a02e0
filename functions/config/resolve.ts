import { createHash } from 'node:crypto';
import { groupBy } from '../common/lists.ts';
import {
  type Config,
  GOOGLE_URL,
  KEY_PREFIX,
  NO_CHANNEL,
  scopeOf,
  type Target,
  variableFor,
} from '../targets/fleet.ts';
import type { ConfigFile, ModelEntry, ProjectEntry } from './schema.ts';
import { MODEL_ID, readLabel, readModel } from './values.ts';

export type Complain = (path: PropertyKey[], message: string) => void;

const DEFAULT_PROBE_SHARE = 0.05;
/** One request to these costs cents, or a good part of a tiny daily quota. */
const MEDIA_MODEL = /(?:^|[-/])(?:image|imagen|banana|veo|video|omni|lyria|tts|audio|live)(?:-|$)/i;
/** These have no call that a small probe could use. */
const UNPROBEABLE_MODEL = /(?:^|[-/])(?:imagen|veo|lyria|live|native-audio)(?:-|$)/i;

function toTarget(file: ConfigFile, name: string, project: ProjectEntry, model: string, entry: ModelEntry): Target {
  return {
    id: `${name}/${model}`,
    project: name,
    model,
    provider: 'developerApi',
    baseUrl: project.baseUrl ?? GOOGLE_URL,
    api: entry.api ?? (/embed/i.test(model) ? 'embed' : 'generate'),
    keyNames: [project.apiKeyEnv ?? variableFor(KEY_PREFIX, name)],
    billingAccount: project.billingAccount ?? null,
    notify: project.notify ?? 'channel',
    channel: project.channel ?? project.slack?.channel ?? file.slack?.channel ?? NO_CHANNEL,
    mention: project.mention ?? project.slack?.mention ?? file.slack?.mention ?? null,
    rpd: entry.rpd,
    rpm: entry.rpm ?? null,
    tpm: entry.tpm ?? null,
    inputTokens: entry.inputTokens ?? null,
    fallback: entry.fallback ?? null,
    probe: entry.probe ?? !MEDIA_MODEL.test(model),
    probeShare: entry.probeBudget ?? project.probeBudget ?? file.probeBudget ?? DEFAULT_PROBE_SHARE,
    phase: 0,
  };
}

function projectTargets(file: ConfigFile, name: string, project: ProjectEntry, complain: Complain): Target[] {
  const models = new Set<string>();
  return Object.entries(project.models).flatMap(([written, entry]) => {
    const path = ['projects', name, 'models', written];
    const model = readModel(written);
    if (model === undefined) complain(path, `is not ${MODEL_ID}`);
    else if (models.has(model)) complain(path, `is the same model as ${model}, which is listed already`);
    else if (entry.fallback === model) complain([...path, 'fallback'], 'must be another model');
    else if (entry.probe && UNPROBEABLE_MODEL.test(model)) {
      complain(
        [...path, 'probe'],
        'cannot be true: this model has no small request. It gets the free key and model check',
      );
    } else {
      models.add(model);
      return [toTarget(file, name, project, model, entry)];
    }
    return [];
  });
}

/** Spreads the projects that share a model evenly over a cycle of probes, and likewise the models of a project. */
function withPhases(targets: Target[]): Target[] {
  const groups = [...groupBy(targets, (target) => scopeOf(target, 'model')).values()];
  groups.forEach((siblings, group) => {
    siblings.forEach((target, index) => {
      target.phase = Number(((index / siblings.length + group / groups.length) % 1).toFixed(5));
    });
  });
  return targets;
}

/** Fills in the defaults, and checks what depends on more than one key. */
export function resolveConfig(file: ConfigFile, complain: Complain): Config {
  const byVariable = new Map<string, string>();
  const projects = Object.entries(file.projects);
  const targets = projects.flatMap(([name, project]) => {
    const variable = variableFor(KEY_PREFIX, name);
    const twin = byVariable.get(variable);
    byVariable.set(variable, name);
    if (!readLabel(name))
      complain(['projects', name], 'is not a name of up to 64 letters, digits, spaces, dots, dashes or underscores');
    else if (twin)
      complain(['projects', name], `would share the variable ${variable} with the project ${twin}; rename one`);
    const own = projectTargets(file, name, project, complain);
    return projects.length === 1 && !project.apiKeyEnv
      ? own.map((target) => ({ ...target, keyNames: [variable, KEY_PREFIX] }))
      : own;
  });
  const settings = {
    targets: withPhases(targets),
    channel: file.slack?.channel ?? NO_CHANNEL,
    timezone: file.timezone ?? 'UTC',
    report: { weekday: file.report?.day ?? 1, hour: file.report?.hour ?? 9 },
    heartbeatUrl: file.heartbeatUrl ?? null,
    alarmEmail: file.alarmEmail ?? null,
    stackName: file.stackName ?? 'quota-canary',
  };
  return { ...settings, fingerprint: createHash('sha256').update(JSON.stringify(settings)).digest('hex').slice(0, 16) };
}
